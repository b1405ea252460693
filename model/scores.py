"""Runs the models over a channel's lines, and turns their outputs into scores for each person."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from .features.lines import REACH, Line
from .features.slots import SpeakerSlots
from .runtime.interface import AFTER, BEFORE, BLOCK, Floats, Memory, Models, Output

Addressees = dict[str | None, float]  # a probability for each person; None is nobody
LINK_SHARE = 0.8  # of the belief in an addressee; the rest is W2W's direct choice
NEGLIGIBLE = 1e-5
NOBODY: Addressees = {None: 1.0}
SURELY_NOBODY = 0.9  # such a line needs no veto


@dataclass(frozen=True)
class ReaderScore:
    """What the reader makes of a line, with W2W's odds weighed in."""

    log_odds: float  # that it is for the bot
    w2w_log_odds: float
    noise: float  # the probability that it is noise, if it is not
    named: bool  # it holds the bot's name


@dataclass(frozen=True)
class Scores:
    """The models' uncalibrated scores for one line."""

    addressees: Addressees
    parents: dict[int, float]  # by how many lines back; 0 opens a conversation
    noise_log_odds: Sequence[float]  # in-domain and out-of-domain; empty where none is needed
    reader: ReaderScore | None = None  # only of a line that may be for the bot


class ReplyChains:
    """A line is for the author of its parent, or, if that is its own, for whom the parent was."""

    def __init__(self, may_veto: Callable[[Line], bool] = lambda _line: True) -> None:
        self._may_veto = may_veto  # RARM is not run on any other line
        self._earlier: deque[tuple[str, Addressees]] = deque(maxlen=REACH)

    def score(
        self, lines: Sequence[Line], people: Sequence[Sequence[str]], output: Output
    ) -> list[Scores]:
        """`people` has, at each line, who holds each speaker slot."""
        parents = list(map(_nonzero, output.parents.tolist()))
        addressees = list(map(self._follow, lines, people, output.addressees.tolist(), parents))
        rows = [row for row, line in enumerate(lines) if self._needs_veto(line, addressees[row])]
        log_odds = output.noise_log_odds(rows).tolist() if rows else []
        noise = dict(zip(rows, log_odds, strict=True))
        return [
            Scores(addressees[row], parents[row], noise.get(row, ())) for row in range(len(lines))
        ]

    def _needs_veto(self, line: Line, addressees: Addressees) -> bool:
        is_inferred = not line.called and addressees.get(None, 0) < SURELY_NOBODY
        return is_inferred and self._may_veto(line)

    def _follow(
        self, line: Line, people: Sequence[str], by_slot: list[float], parents: dict[int, float]
    ) -> Addressees:
        called = line.called
        addressees: Addressees = {called: 1.0}
        if not called:
            addressees = self._infer(line.speaker, people, by_slot, parents)
        if line.meant is not None:
            addressees = _only(addressees, line.meant)
        self._earlier.append((line.speaker, addressees))
        return addressees

    def _infer(
        self, speaker: str, people: Sequence[str], by_slot: list[float], parents: dict[int, float]
    ) -> Addressees:
        total: Addressees = defaultdict(float)
        for person, p in zip(people, by_slot, strict=False):
            if p:
                total[person] = (1 - LINK_SHARE) * p
        total[None] = (1 - LINK_SHARE) * max(0.0, 1 - sum(by_slot))
        for distance, linked in parents.items():
            author, theirs = self._earlier[-distance] if distance else (speaker, NOBODY)
            if author != speaker:
                total[author] += LINK_SHARE * linked
                continue
            for addressee, p in theirs.items():
                total[addressee] += LINK_SHARE * linked * p
        return {person: p for person, p in total.items() if p > NEGLIGIBLE}


def _nonzero(row: list[float]) -> dict[int, float]:
    return dict(compress(enumerate(row), row))


def _only(addressees: Addressees, people: frozenset[str]) -> Addressees:
    """What the others lose goes to nobody."""
    kept: Addressees = {person: p for person, p in addressees.items() if person in people}
    return kept | {None: max(1 - sum(kept.values()), NEGLIGIBLE)}


@dataclass
class ChannelState:
    """What the models keep of a channel between its lines."""

    slots: SpeakerSlots = field(default_factory=SpeakerSlots)
    links: ReplyChains = field(default_factory=ReplyChains)
    memory: Memory = None


class NewLines(NamedTuple):
    state: ChannelState
    lines: Sequence[Line]
    vectors: Floats


def score_live(models: Models, channels: Sequence[NewLines]) -> list[list[Scores]]:
    """Score each channel's new lines, and move its state on."""
    scores: list[list[Scores]] = [[] for _ in channels]
    longest = max((len(channel.lines) for channel in channels), default=0)
    for start in range(0, longest, BLOCK):
        block = slice(start, start + BLOCK)
        due = [number for number, channel in enumerate(channels) if start < len(channel.lines)]
        for first in range(0, len(due), models.channels):
            numbers = due[first : first + models.channels]
            scored = _score_block(models, [channels[number] for number in numbers], block)
            for number, new in zip(numbers, scored, strict=True):
                scores[number] += new
    return scores


def _score_block(models: Models, channels: list[NewLines], block: slice) -> list[list[Scores]]:
    slotted = [c.state.slots.assign(c.lines[block], c.vectors[block]) for c in channels]
    inputs = [(s.arrays, c.state.memory) for s, c in zip(slotted, channels, strict=True)]
    scores = []
    for channel, own, (output, memory) in zip(channels, slotted, models.live(inputs), strict=True):
        channel.state.memory = memory
        scores.append(channel.state.links.score(channel.lines[block], own.people, output))
    return scores


def score_in_hindsight(
    models: Models,
    lines: Sequence[Line],
    vectors: Floats,
    starts: range | None = None,
    links: ReplyChains | None = None,
) -> Iterator[Scores]:
    """Score the blocks that begin at `starts`, or else all. The models set to work at once.

    By the time that the scores are read, `links` must have followed the lines before them.
    """
    if starts is None:
        starts = range(0, len(lines), BLOCK)
    follower = links or ReplyChains()
    windows = []
    blocks = []
    for start in starts:
        before = min(start, BEFORE)
        context = slice(start - before, start + BLOCK + AFTER)
        rows = slice(before, before + BLOCK)
        slotted = SpeakerSlots().assign(lines[context], vectors[context])
        windows.append((slotted.arrays, rows))
        blocks.append((lines[context][rows], slotted.people[rows]))
    outputs = models.hindsight(windows)
    return (
        scores
        for block, output in zip(blocks, outputs, strict=True)
        for scores in follower.score(*block, output)
    )
