"""Segmentes of chat, read and encoded once, with what is known of each line's parent."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import torch
from torch import Tensor

from rarm.chat.logs.labels import LabelledLog
from rarm.chat.logs.scenes import Scene
from rarm.chat.message import Message

from ..features.lines import REACH, Line, LineParser

PIECE = 1000

Embed = Callable[[Sequence[str]], Tensor]  # half-precision line vectors, on the CPU


@dataclass(frozen=True)
class Target:
    """Probabilities of a line's parents, by index, and of its addressees. Empty if unknown."""

    parents: dict[int, float]
    addressees: dict[str | None, float]


UNKNOWN = Target({}, {})


@dataclass(frozen=True)
class Segment:
    lines: list[Line]
    vectors: Tensor
    targets: list[Target]

    def select(self, rows: Sequence[int]) -> "Segment":
        """Some of the lines. Links to the others are dropped."""
        new_row = {row: new for new, row in enumerate(rows)}
        targets = [
            Target({new_row[p]: x for p, x in t.parents.items() if p in new_row}, t.addressees)
            for t in (self.targets[row] for row in rows)
        ]
        return Segment([self.lines[row] for row in rows], self.vectors[list(rows)], targets)

    def pieces(self) -> list["Segment"]:
        """Parts of even length, short enough to be shuffled for each batch."""
        size, count = len(self.lines), len(self.lines) // PIECE + 1
        return [
            self.select(range(n * size // count, (n + 1) * size // count)) for n in range(count)
        ]


def joined(unlinked: Sequence[Segment]) -> Segment:
    lines = [line for segment in unlinked for line in segment.lines]
    targets = [target for segment in unlinked for target in segment.targets]
    return Segment(lines, torch.cat([segment.vectors for segment in unlinked]), targets)


def fingerprint(segments: Sequence[Segment], *settings: object) -> str:
    normalised = [line.normalised for segment in segments for line in segment.lines]
    return sha256(repr((normalised, settings)).encode()).hexdigest()[:12]


def unlabelled_segment(messages: Iterable[Message], embed: Embed) -> Segment:
    lines = list(map(LineParser().parse, messages))
    return Segment(lines, embed([line.normalised for line in lines]), [UNKNOWN] * len(lines))


def labelled_segment(log: LabelledLog, embed: Embed) -> Segment:
    """The linked lines of a log, and the context that they can reach."""
    start = max(0, len(unlinked_opening(log)) - REACH)
    lines = list(map(LineParser().parse, log.messages))[start:]
    rows = {message.line: row for row, message in enumerate(log.messages[start:])}
    targets = []
    for line in rows:
        parents = [rows[parent] for parent in log.parents.get(line, ()) if parent in rows]
        names: list[str | None] = [name.casefold() for name in sorted(log.addressees.get(line, ()))]
        if line in log.addressees and not names:
            names = [None]
        targets.append(Target(dict.fromkeys(sorted(parents), 1.0), dict.fromkeys(names, 1.0)))
    return Segment(lines, embed([line.normalised for line in lines]), targets)


def scene_segment(scene: Scene, embed: Embed) -> Segment:
    """Scenes have addressees, but no links."""
    segment = unlabelled_segment(scene.messages, embed)
    known = scene.addressees
    targets = [
        Target({}, {known[m.line]: 1.0}) if m.line in known else UNKNOWN for m in scene.messages
    ]
    return replace(segment, targets=targets)


def unlinked_opening(log: LabelledLog) -> list[Message]:
    first_linked = min(log.parents, default=0)
    return [message for message in log.messages if message.line < first_linked]
