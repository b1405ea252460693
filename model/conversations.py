"""Groups a channel's lines into conversations."""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import NamedTuple

from .features.lines import REACH, Line

REMEMBERED_LINES = 1000  # how far back a platform's reply can still join its conversation
WEAK_LINK = 0.6  # less than this takes nobody out of a conversation that is under way
UNDER_WAY_SECONDS = 300


class _Turn(NamedTuple):
    speaker: str
    seconds: float
    conversation: int


class Conversations:
    """Each is known by the number of the line that opened it."""

    def __init__(self) -> None:
        self._turns: deque[_Turn] = deque(maxlen=REACH)
        # Each line and its conversation. A cache would take three times the memory.
        self._lines: deque[tuple[int, int]] = deque(maxlen=REMEMBERED_LINES)

    def add(self, number: int, line: Line, conversation: int) -> None:
        self._turns.append(_Turn(line.speaker, line.seconds, conversation))
        self._lines.append((number, conversation))

    def of(self, number: int) -> int:
        for earlier, conversation in reversed(self._lines):
            if earlier == number:
                return conversation
        return number

    def likeliest(self, number: int, line: Line, parents: Mapping[int, float]) -> int:
        """A conversation is as likely as all the links to its lines together."""
        beliefs: dict[int, float] = defaultdict(float)
        for distance, probability in parents.items():
            beliefs[self._turns[-distance].conversation if distance else number] += probability
        best = max(beliefs, key=beliefs.__getitem__)
        is_a_link = max(parents, key=parents.__getitem__) > 0
        if beliefs[best] >= WEAK_LINK or line.called or not is_a_link:
            return best
        speakers = self._speakers(best)
        if len(speakers) < 2 or line.speaker in speakers:
            return best
        own = self._under_way(line)
        return best if own is None else own

    def is_with_the_bot(self, conversation: int, line: Line) -> bool:
        """Whether the line's speaker has been talking there to the bot, or else alone."""
        speakers = self._speakers(conversation)
        return line.speaker in speakers and (line.bot in speakers or len(speakers) == 1)

    def _speakers(self, conversation: int) -> set[str]:
        """Those who have lately spoken in it."""
        return {turn.speaker for turn in self._turns if turn.conversation == conversation}

    def _under_way(self, line: Line) -> int | None:
        """The conversation that the line's speaker is having with someone."""
        last = next((turn for turn in reversed(self._turns) if turn.speaker == line.speaker), None)
        if not last or line.seconds - last.seconds > UNDER_WAY_SECONDS:
            return None
        return last.conversation if len(self._speakers(last.conversation)) > 1 else None
