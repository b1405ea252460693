"""What the reader is shown: a line that may be for the bot, and the lines that bear on it."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rarm.chat.mentions import URL, Mention, holds_name, words_in

from .lines import Line

T = TypeVar("T")
Tokenise = Callable[[Sequence[str], int], list[list[int]]]  # to at most that many tokens each

LOOK_BACK = 40
LONGEST_PIECE = 128
# How many tokens are kept from the start and from the end of a long line. A name often comes last,
# and so does the question with which the bot ends an answer.
QUERY_TOKENS = 36, 12
BOT_TOKENS = 12, 20
OTHER_TOKENS = 12, 4
CROWD_LINES = 12  # the crowd is everyone else who wrote one of this many last lines
CONTEXT_LINES = 4
SURE = 4.0  # W2W's log-odds are cut off here

# A mark is an embedding that is added to a token's. All are rows of one table, and row 0 is none.
SPEAKERS, BOTS, OTHERS = 1, 2, 3  # a role: the query's speaker, the bot, or anyone else
WRITTEN_BY, OPENS_TO, NAME_OF = 0, 3, 6  # each plus a role
LINES_BACK = 10  # plus the bucket of LINES
LINES = 1, 2, 3, 5, 9
MINUTES_BACK = 16  # plus the bucket of MINUTES
MINUTES = 2, 5, 30
CROWD = 20  # plus its size
LARGEST_CROWD = 3
MARKS = 24
STAND_INS = {SPEAKERS: "anna", BOTS: "sam", OTHERS: "tom"}  # so that no nick's spelling counts


@dataclass(frozen=True)
class Excerpt:
    query: Line
    context: list[tuple[int, Line]]  # latest first, each with how many lines back it is
    log_odds: float  # W2W's, that the query is for the bot
    crowd: int

    @staticmethod
    def of(query: Line, earlier: Sequence[Line], probability: float) -> "Excerpt":
        """In a busy channel, the last few lines are mostly other people's business."""
        recent = list(enumerate(reversed(earlier[-LOOK_BACK:]), 1))
        me = query.speaker
        bot = query.bot
        mine = [back for back, line in recent if line.speaker == me]
        bots = [back for back, line in recent if line.speaker == bot]
        to_me = [back for back, line in recent if me in line.mentions]
        bots_to_me = [back for back in to_me if back in bots]
        others_to_me = [back for back in to_me if back not in bots]
        latest = [back for back, _ in recent[:CONTEXT_LINES]]
        wanted = (bots_to_me or bots)[:1] + mine[:1] + latest[:1] + others_to_me[:1] + latest
        shown = sorted(list(dict.fromkeys(wanted))[:CONTEXT_LINES])
        log_odds = np.log(probability + 1e-6) - np.log(max(1 - probability, 1e-6))
        context = [recent[back - 1] for back in shown]
        crowd = {line.speaker for _, line in recent[:CROWD_LINES]} - {me, bot}
        return Excerpt(query, context, float(np.clip(log_odds, -SURE, SURE)), len(crowd))


class Tokens(NamedTuple):
    ids: NDArray[np.int64]  # [L]
    marks: NDArray[np.int64]  # [L, 6]
    query_length: int  # the query comes first


def names_the_bot(line: Line) -> bool:
    names = (name for name, person in line.names if person == line.bot)
    return line.bot in line.mentions and any(holds_name(line.text, name) for name in names)


def tokens_of(excerpt: Excerpt, tokenise: Tokenise) -> Tokens:
    """[CLS] query [SEP], and then each line of context with a [SEP] of its own."""
    query = excerpt.query
    [[start, separator]] = tokenise([""], LONGEST_PIECE)
    crowd = CROWD + min(excerpt.crowd, LARGEST_CROWD)
    rows = [(start, 0, 0, 0, 0, 0, crowd)]
    query_length = 0
    for back, line in [(0, query), *excerpt.context]:
        marks = _marks(line, back, query)
        tokens = [*_line_tokens(line, query, tokenise), (separator, 0)]
        rows += [(id, name, *marks, crowd) for id, name in tokens]
        query_length = query_length or len(rows)
    table = np.array(rows, np.int64)
    return Tokens(table[:, 0], table[:, 1:], query_length)


def _line_tokens(line: Line, query: Line, tokenise: Tokenise) -> list[tuple[int, int]]:
    """Each token's id, and its mark if it stands for a name."""
    kept = BOT_TOKENS if line.speaker == query.bot else OTHER_TOKENS
    if line is query:
        kept = QUERY_TOKENS
    # No word is less than a token, so the middle of a long line need not be tokenised.
    text = " ".join(_ends(line.text.split(), *kept))
    texts, names = zip(*_pieces(text, line, query), strict=True)
    pieces = zip(tokenise(texts, LONGEST_PIECE), names, strict=True)
    return _ends([(id, name) for ids, name in pieces for id in ids[1:-1]], *kept)


def _ends(items: list[T], first: int, last: int) -> list[T]:
    return items[:first] + items[first:][-last:]


def _role(person: str, query: Line) -> int:
    if person == query.speaker:
        return SPEAKERS
    return BOTS if person == query.bot else OTHERS


def _marks(line: Line, back: int, query: Line) -> tuple[int, int, int, int]:
    first = max(line.mentions, key=line.mentions.__getitem__, default="")
    opens_with_name = line.mentions.get(first, 0) >= Mention.MISSPELT_CALL
    return (
        WRITTEN_BY + _role(line.speaker, query),
        OPENS_TO + _role(first, query) if opens_with_name else 0,
        LINES_BACK + bisect(LINES, back),
        MINUTES_BACK + bisect(MINUTES, (query.seconds - line.seconds) / 60),
    )


def _pieces(text: str, line: Line, query: Line) -> Iterator[tuple[str, int]]:
    """A line's text, cut at each name. In lower case, it cannot spell a special token."""
    text = URL.sub("link", text).encode(errors="ignore").decode()
    done = 0
    people = dict(line.names)
    for word in words_in(text) if line.mentions else ():
        if person := people.get(word[0].casefold()):
            role = _role(person, query)
            yield text[done : word.start()].lower(), 0
            yield STAND_INS[role], NAME_OF + role
            done = word.end()
    yield text[done:].lower(), 0
