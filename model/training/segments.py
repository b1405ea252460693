"""Segments of chat, read and encoded once, with what is known of each line's parent."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise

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

    @staticmethod
    def of(lines: list[Line], embed: Embed, targets: list[Target] | None = None) -> "Segment":
        vectors = embed([line.normalised for line in lines])
        return Segment(lines, vectors, targets or [UNKNOWN] * len(lines))

    def select(self, rows: Sequence[int]) -> "Segment":
        """Some of the lines. Links to the others are dropped."""
        new_row = {row: new for new, row in enumerate(rows)}
        targets = []
        for row in rows:
            target = self.targets[row]
            parents = {new_row[old]: p for old, p in target.parents.items() if old in new_row}
            targets.append(Target(parents, target.addressees))
        return Segment([self.lines[row] for row in rows], self.vectors[list(rows)], targets)

    def pieces(self) -> list["Segment"]:
        """Parts of even length, short enough to be shuffled for each batch."""
        count = len(self.lines) // PIECE + 1
        cuts = [n * len(self.lines) // count for n in range(count + 1)]
        return [self.select(range(start, end)) for start, end in pairwise(cuts)]


def joined(unlinked: Sequence[Segment]) -> Segment:
    lines = [line for segment in unlinked for line in segment.lines]
    targets = [target for segment in unlinked for target in segment.targets]
    return Segment(lines, torch.cat([segment.vectors for segment in unlinked]), targets)


def fingerprint(segments: Sequence[Segment], *settings: object) -> str:
    """A name for what is made from these segments with these settings."""
    normalised = [line.normalised for segment in segments for line in segment.lines]
    return sha256(repr((normalised, settings)).encode()).hexdigest()[:12]


def unlabelled_segment(messages: Iterable[Message], embed: Embed) -> Segment:
    return Segment.of(_parsed(messages), embed)


def labelled_segment(log: LabelledLog, embed: Embed) -> Segment:
    """The linked lines of a log, and the context that they can reach."""
    start = max(0, len(unlinked_opening(log)) - REACH)
    rows = {message.line: row for row, message in enumerate(log.messages[start:])}
    targets = []
    for line in rows:
        parents = [rows[parent] for parent in log.parents.get(line, ()) if parent in rows]
        names: list[str | None] = [name.casefold() for name in sorted(log.addressees.get(line, ()))]
        if line in log.addressees and not names:
            names = [None]
        targets.append(Target(dict.fromkeys(sorted(parents), 1.0), dict.fromkeys(names, 1.0)))
    return Segment.of(_parsed(log.messages)[start:], embed, targets)


def scene_segment(scene: Scene, embed: Embed) -> Segment:
    """Scenes have addressees, but no links."""
    known = {line: Target({}, {addressee: 1.0}) for line, addressee in scene.addressees.items()}
    targets = [known.get(message.line, UNKNOWN) for message in scene.messages]
    return Segment.of(_parsed(scene.messages), embed, targets)


def unlinked_opening(log: LabelledLog) -> list[Message]:
    """The messages before the first that has a reply link."""
    first_linked = min(log.parents, default=0)
    return [message for message in log.messages if message.line < first_linked]


def _parsed(messages: Iterable[Message]) -> list[Line]:
    return list(map(LineParser().parse, messages))
