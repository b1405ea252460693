"""The training data as segments, each set read and encoded when it is first wanted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from rarm.chat.progress import track

from ..features.lines import Line, describe
from .corpus import Corpus, training_scenes
from .noise import small_talk_segments
from .segments import (
    UNKNOWN,
    Embed,
    Segment,
    joined,
    labelled_segment,
    scene_segment,
    unlabelled_segment,
    unlinked_opening,
)
from .w2w import LINES

SCENES_IN_A_CHANNEL = 12
SWAPPED_LINES = 40_000


@dataclass(frozen=True)
class TrainingData:
    corpus: Corpus
    embed: Embed

    @cached_property
    def labelled(self) -> list[Segment]:
        logs = track(self.corpus.replies("train"), "Encoding replies")
        return [labelled_segment(log, self.embed) for log in logs]

    @cached_property
    def unlabelled(self) -> list[Segment]:
        """The month's channels, but for #ubuntu, which the replies' unlinked lines stand for."""
        channels = defaultdict(list)
        for path, messages in track(self.corpus.channel_days("train").items(), "Encoding channels"):
            if path.stem != "#ubuntu":
                channels[path.stem].append(unlabelled_segment(messages, self.embed))
        openings = map(unlinked_opening, self.corpus.replies("train"))
        segments = [unlabelled_segment(o, self.embed) for o in openings if len(o) >= LINES]
        return segments + [joined(days) for days in channels.values()]

    @cached_property
    def gitter(self) -> list[Segment]:
        return [unlabelled_segment(room, self.embed) for room in self.corpus.gitter()]

    @cached_property
    def small_talk(self) -> list[list[Segment]]:
        sources = self.corpus.small_talk("train"), self.corpus.self_dialogues()
        return [small_talk_segments(dialogues, self.embed) for dialogues in sources]

    def loose_lines(self, vocabulary: Sequence[str]) -> list[Segment]:
        """Requests to an assistant, and small talk with words swapped to be about anything."""
        draw = Random(0)
        talk = [line.normalised for source in self.small_talk for s in source for line in s.lines]
        swapped = [
            " ".join(
                draw.choice(vocabulary) if len(w) > 4 and draw.random() < 0.6 else w
                for w in normalised.split()
            )
            for normalised in draw.sample(talk, min(len(talk), SWAPPED_LINES))
        ]
        kinds = (
            [Line("", 0, {}, *describe(text)) for text in texts]
            for texts in (self.corpus.requests(), swapped)
        )
        return [
            Segment(x, self.embed([line.normalised for line in x]), [UNKNOWN] * len(x))
            for x in kinds
        ]

    @cached_property
    def scene_channels(self) -> list[Segment]:
        """The scenes laid end to end, a day apart."""
        scenes = [
            replace(scene, lines=[replace(x, seconds=x.seconds + 86400 * day) for x in scene.lines])
            for day, scene in enumerate(scene_segment(s, self.embed) for s in training_scenes())
            if len(scene.lines) > 4
        ]
        starts = range(0, len(scenes), SCENES_IN_A_CHANNEL)
        return [joined(scenes[start : start + SCENES_IN_A_CHANNEL]) for start in starts]


def sample_texts(corpus: Corpus) -> list[list[str]]:
    """The texts of each kind of chat, to distil the encoder on."""
    logs = [log.messages for log in corpus.replies("train")]
    channels = corpus.channel_days("train").values()
    scenes = [scene.messages for scene in training_scenes()]
    chat = [
        [m.text for log in kind for m in log] for kind in (logs, channels, corpus.gitter(), scenes)
    ]
    talk = corpus.small_talk("train") + corpus.self_dialogues()
    return [*chat, [turn for turns in talk for turn in turns] + corpus.requests()]
