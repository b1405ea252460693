"""Runs the models over a channel's lines, and puts names to their seats."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .features.lines import REACH, Line
from .features.seating import Seating
from .runtime.interface import AFTER, BEFORE, BLOCK, Floats, Memory, Models, Opinion

Addressees = dict[str | None, float]  # None is nobody
LINK_SHARE = 0.8  # of the belief in an addressee; the rest is W2W's direct choice
NEGLIGIBLE = 1e-5
NOBODY: Addressees = {None: 1.0}
SURELY_NOBODY = 0.9  # such a line needs no veto


@dataclass(frozen=True)
class Reading:
    """The reader's opinion of a line, with W2W's weighed in."""

    log_odds: float  # that it is for the bot
    noise: float  # the probability that it is noise, if it is not
    named: bool  # it holds the bot's name


@dataclass(frozen=True)
class Scores:
    """The models' uncalibrated opinion of one line."""

    addressees: Addressees
    parents: dict[int, float]  # by how many lines back; 0 opens a conversation
    noise_log_odds: Sequence[float]  # in-domain and out-of-domain; empty where none is needed
    reading: Reading | None = None  # only of a line that may be for the bot


class Thread:
    """Follows the links: a line is for the author of its parent, or for whom its parent was."""

    def __init__(self) -> None:
        self._earlier: deque[tuple[str, Addressees]] = deque(maxlen=REACH)

    def score(
        self, lines: Sequence[Line], names: Sequence[Sequence[str]], opinion: Opinion
    ) -> list[Scores]:
        """`names` has, at each line, who holds each seat."""
        parents = [
            {distance: p for distance, p in enumerate(row) if p} for row in opinion.parents.tolist()
        ]
        addressees = list(map(self._follow, lines, names, opinion.addressees.tolist(), parents))
        guessed = [
            row
            for row, line in enumerate(lines)
            if not line.called and addressees[row].get(None, 0) < SURELY_NOBODY
        ]
        noise = (
            dict(zip(guessed, opinion.noise_log_odds(guessed).tolist(), strict=True))
            if guessed
            else {}
        )
        return [
            Scores(addressees[row], parents[row], noise.get(row, ())) for row in range(len(lines))
        ]

    def _follow(
        self, line: Line, names: Sequence[str], by_seat: list[float], parents: dict[int, float]
    ) -> Addressees:
        addressees: Addressees = {line.called: 1.0}
        if not line.called:
            total: Addressees = {
                n: (1 - LINK_SHARE) * p for n, p in zip(names, by_seat, strict=False) if p
            }
            total[None] = (1 - LINK_SHARE) * max(0.0, 1 - sum(by_seat))
            for distance, linked in parents.items():
                speaker, theirs = self._earlier[-distance] if distance else (line.speaker, NOBODY)
                for name, p in theirs.items() if speaker == line.speaker else [(speaker, 1.0)]:
                    total[name] = total.get(name, 0) + LINK_SHARE * linked * p
            addressees = {name: p for name, p in total.items() if p > NEGLIGIBLE}
        self._earlier.append((line.speaker, addressees))
        return addressees


@dataclass
class Past:
    """What the models keep of a channel between its lines."""

    seating: Seating = field(default_factory=Seating)
    thread: Thread = field(default_factory=Thread)
    memory: Memory = None


def score_live(
    models: Models, channels: Sequence[tuple[Past, Sequence[Line], Floats]]
) -> list[list[Scores]]:
    """Score each channel's next lines, and move its past on."""
    groups = (channels[n : n + models.channels] for n in range(0, len(channels), models.channels))
    return [scores for group in groups for scores in _score_together(models, group)]


def _score_together(
    models: Models, channels: Sequence[tuple[Past, Sequence[Line], Floats]]
) -> list[list[Scores]]:
    scores: list[list[Scores]] = [[] for _ in channels]
    for start in range(0, max((len(lines) for _, lines, _ in channels), default=0), BLOCK):
        block = slice(start, start + BLOCK)
        due = [
            (past, lines[block], past.seating.seat(lines[block], vectors[block]), into)
            for (past, lines, vectors), into in zip(channels, scores, strict=True)
            if start < len(lines)
        ]
        judged = models.live([(seated.arrays, past.memory) for past, _, seated, _ in due])
        for (past, lines, seated, into), (opinion, memory) in zip(due, judged, strict=True):
            past.memory = memory
            into += past.thread.score(lines, seated.names, opinion)
    return scores


def score_in_hindsight(
    models: Models,
    lines: Sequence[Line],
    vectors: Floats,
    starts: range | None = None,
    thread: Thread | None = None,
) -> Iterator[Scores]:
    """Score the blocks that begin at `starts`, or else all. The models set to work at once.

    By the time that the scores are read, `thread` has followed the lines before them.
    """
    starts, thread = range(0, len(lines), BLOCK) if starts is None else starts, thread or Thread()
    contexts = [slice(max(0, start - BEFORE), start + BLOCK + AFTER) for start in starts]
    seatings = [Seating().seat(lines[context], vectors[context]) for context in contexts]
    blocks = [slice(min(start, BEFORE), min(start, BEFORE) + BLOCK) for start in starts]
    opinions = models.hindsight([(s.arrays, b) for s, b in zip(seatings, blocks, strict=True)])
    judged = zip(contexts, seatings, blocks, opinions, strict=True)
    return (
        scores
        for context, seated, block, opinion in judged
        for scores in thread.score(lines[context][block], seated.names[block], opinion)
    )
