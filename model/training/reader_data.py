"""What the reader learns from in each round, with each source's share of the batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from rarm.chat.logs.scenes import Scene, read_scenes
from rarm.chat.progress import track

from ..runtime.interface import Models
from . import examples
from .corpus import DRILLS, NATURAL, training_scenes
from .data import TrainingData
from .examples import Example
from .reader import Sample, Source, named_sources, planted, samples
from .segments import Segment, scene_segment

# The last three have people say "you" to the bot, and go on after its uninvited answers, about as
# often as they do in real logs. The others have too little of both, and so count for less.
NATURAL_SHARES = {
    "small-rooms": 0.05,
    "busy-rooms": 0.06,
    "watching-the-bot": 0.05,
    "help-channels": 0.06,
    "talking-to-the-bot": 0.11,
    "uninvited": 0.1,
    "banter": 0.1,
}


@dataclass(frozen=True)
class ReaderData:
    chat: TrainingData
    w2w: Models
    # W2W is too sure of the reply links that it has learnt, so these have odds from another.
    replies: Sequence[Segment]
    held_out_w2w: Models
    seed: int
    every: int = 1  # a short run takes only every so many scenes

    def first_round(self) -> list[Source]:
        """Short scenes that are full of traps teach it what to look for."""
        return [
            (_unnamed(self._short_scenes), 0.5),
            *named_sources(self._short_scenes, 0.09),
            *named_sources(self._bare_names, 0.04),
            *named_sources(self._helpers, 0.03),
            (samples([e for e in self._helpers if e.engaged]), 0.22),
            (_unnamed([e for e in self._helpers if not e.engaged]), 0.09),
            (self._noise(), 0.03),
        ]

    def drill_round(self) -> list[Source]:
        drills = self._drills
        return [*self.first_round(), *named_sources(drills, 0.3), (_unnamed(drills), 0.1)]

    def natural_round(self) -> list[Source]:
        """Lines in their natural mix teach it how seldom W2W needs correcting."""
        windows = self.chat.corpus.labelled_scenes()[:: self.every]
        model_labelled = [
            example
            for window in track(windows, "Scoring labelled windows")
            for example in examples.in_window(scene_segment(window, self.chat.embed), self.w2w)
        ]
        natural = [
            (samples(self._in_scenes(read_scenes(NATURAL / f"{name}.txt"))), share)
            for name, share in NATURAL_SHARES.items()
        ]
        return [
            *natural,
            (samples(model_labelled), 0.17),
            (samples(self._helpers), 0.1),
            (_unnamed(self._short_scenes + self._drills), 0.115),
            *named_sources(self._short_scenes + self._bare_names + self._drills, 0.07),
            (self._noise(), 0.015),
        ]

    @cached_property
    def _helpers(self) -> list[Example]:
        logs = track(self.replies, "Scoring helpers")
        return [example for log in logs for example in examples.in_log(log, self.held_out_w2w)]

    @cached_property
    def _short_scenes(self) -> list[Example]:
        return self._in_scenes(training_scenes())

    @cached_property
    def _drills(self) -> list[Example]:
        return self._in_scenes(training_scenes(DRILLS))

    @cached_property
    def _bare_names(self) -> list[Example]:
        draw = Random(self.seed)
        scenes = [examples.with_bare_names(scene, draw) for scene in training_scenes()]
        return self._in_scenes(scenes)

    def _noise(self) -> list[Sample]:
        engaged = samples([example for example in self._helpers if example.engaged])
        return planted(engaged, self.chat.small_talk_lines, Random(self.seed))

    def _in_scenes(self, scenes: Sequence[Scene]) -> list[Example]:
        return examples.in_scenes(scenes[:: self.every], self.chat.embed, self.w2w)


def _unnamed(own: Sequence[Example]) -> list[Sample]:
    return samples([example for example in own if not example.named])
