"""Runs the models over a channel's lines, and puts names to their seats."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .features.lines import REACH, Line
from .features.seating import Seated, Seating
from .runtime.interface import AFTER, BEFORE, BLOCK, Floats, Memory, Models, Opinion

Addressees = dict[str | None, float]  # None is nobody
LINK_SHARE = 0.8  # of the belief in an addressee; the rest is W2W's direct choice
NEGLIGIBLE = 1e-5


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
    noise_log_odds: Sequence[float]  # in-domain and out-of-domain
    reading: Reading | None = None  # only of a line that may be for the bot


class Thread:
    """Follows the links: a line is for the author of its parent, or for whom its parent was."""

    def __init__(self) -> None:
        self._earlier: deque[tuple[str, Addressees]] = deque(maxlen=REACH)

    def score(self, lines: Sequence[Line], seated: Seated, opinion: Opinion) -> list[Scores]:
        rows = zip(lines, seated.names, *(array.tolist() for array in opinion), strict=False)
        return [self._score(*row) for row in rows]

    def _score(
        self,
        line: Line,
        names: Sequence[str],
        by_seat: list[float],
        by_distance: list[float],
        noise: list[float],
    ) -> Scores:
        parents = {distance: p for distance, p in enumerate(by_distance) if p}
        direct = zip([None, *names], [max(0.0, 1 - sum(by_seat)), *by_seat], strict=False)
        total: Addressees = defaultdict(float, {n: (1 - LINK_SHARE) * p for n, p in direct})
        for distance, linked in parents.items():
            speaker, theirs = self._earlier[-distance] if distance else (line.speaker, {None: 1.0})
            for name, p in theirs.items() if speaker == line.speaker else [(speaker, 1.0)]:
                total[name] += LINK_SHARE * linked * p
        addressees = {name: p for name, p in total.items() if p > NEGLIGIBLE}
        self._earlier.append((line.speaker, {line.called: 1.0} if line.called else addressees))
        return Scores(addressees, parents, noise)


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
            into += past.thread.score(lines, seated, opinion)
    return scores


def score_in_hindsight(
    models: Models, lines: Sequence[Line], vectors: Floats, starts: range | None = None
) -> Iterator[Scores]:
    """Score the blocks that begin at `starts`, or else all of them."""
    starts = range(0, len(lines), BLOCK) if starts is None else starts
    contexts = [slice(max(0, start - BEFORE), start + BLOCK + AFTER) for start in starts]
    seatings = [Seating().seat(lines[context], vectors[context]) for context in contexts]
    opinions = models.hindsight([seated.arrays for seated in seatings])
    for start, context, seated, opinion in zip(starts, contexts, seatings, opinions, strict=True):
        scores = Thread().score(lines[context.start : start + BLOCK], seated, opinion)
        yield from scores[start - context.start :]
