"""The training data as segments, each set read and encoded when it is first wanted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from rarm.chat.progress import track

from ..features.lines import Line, describe
from .corpus import Corpus, training_scenes
from .loop import groups
from .segments import (
    Embed,
    Segment,
    Target,
    joined,
    labelled_segment,
    scene_segment,
    unlabelled_segment,
    unlinked_opening,
)
from .w2w import LINES

SCENES_IN_A_CHANNEL = 12
DIALOGUES_IN_A_CHANNEL = 8
DAY_SECONDS = 86_400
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
        """The channels that are made of each source's dialogues."""
        sources = self.corpus.small_talk("train"), self.corpus.self_dialogues()
        return [
            [self._channel_of(group) for group in groups(dialogues, DIALOGUES_IN_A_CHANNEL)]
            for dialogues in sources
        ]

    @cached_property
    def small_talk_lines(self) -> list[Line]:
        return [line for source in self.small_talk for channel in source for line in channel.lines]

    def loose_lines(self, vocabulary: Sequence[str]) -> list[Segment]:
        """Requests to an assistant, and small talk with words swapped to be about anything."""
        draw = Random(0)

        def swap(word: str) -> str:
            return draw.choice(vocabulary) if len(word) > 4 and draw.random() < 0.6 else word

        talk = draw.sample(self.small_talk_lines, min(len(self.small_talk_lines), SWAPPED_LINES))
        swapped = [" ".join(map(swap, line.normalised.split())) for line in talk]
        return [
            Segment.of([Line("", 0, {}, *describe(text)) for text in texts], self.embed)
            for texts in (self.corpus.requests(), swapped)
        ]

    @cached_property
    def scene_channels(self) -> list[Segment]:
        """The scenes laid end to end, a day apart."""
        segments = []
        for day, scene in enumerate(training_scenes()):
            if len(scene.messages) > 4:
                segment = scene_segment(scene, self.embed)
                lines = [replace(x, seconds=x.seconds + DAY_SECONDS * day) for x in segment.lines]
                segments.append(replace(segment, lines=lines))
        return [joined(group) for group in groups(segments, SCENES_IN_A_CHANNEL)]

    def _channel_of(self, dialogues: Sequence[list[str]]) -> Segment:
        """Each turn calls nobody and answers the one before. There are three to a minute."""
        lines: list[Line] = []
        targets = []
        for number, turns in enumerate(dialogues):
            names = f"a{number}", f"b{number}"
            for turn, text in enumerate(turns):
                row = len(lines)
                lines.append(Line(names[turn % 2], 60 * (row // 3), {}, *describe(text), text))
                parent = row - 1 if turn else row
                addressee = lines[parent].speaker if turn else None
                targets.append(Target({parent: 1.0}, {addressee: 1.0}))
        return Segment.of(lines, self.embed, targets)


def sample_texts(corpus: Corpus) -> list[list[str]]:
    """The texts of each kind of chat, to distil the encoder on."""
    chat = [[message.text for log in logs for message in log] for logs in corpus.training_logs()]
    talk = corpus.small_talk("train") + corpus.self_dialogues()
    return [*chat, [turn for turns in talk for turn in turns] + corpus.requests()]
