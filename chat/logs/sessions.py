"""The papers' task: short windows of a channel, with every addressee hidden."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..calls import NICK
from ..message import Message

CALL = re.compile(rf"({NICK})[:,]\s*")
MIN_SESSIONS_A_DAY = 10


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str
    addressee: str | None


@dataclass(frozen=True)
class Session:
    turns: Sequence[Turn]

    @property
    def users(self) -> list[str]:
        """In descending order of when they first speak (W2W, section 4.1.2)."""
        return list(dict.fromkeys(turn.speaker for turn in self.turns))[::-1]

    @property
    def labelled(self) -> dict[int, str]:
        """The addressee of each turn that calls one of the session's other users."""
        users = self.users
        return {t: turn.addressee for t, turn in enumerate(self.turns) if turn.addressee in users}

    def listeners_before(self, t: int) -> list[str]:
        """The other users, nearest first: those who spoke before turn `t`, then after it."""
        return self._listeners(t, [*reversed(self.turns[:t]), *self.turns[t:]])

    def listeners_after(self, t: int) -> list[str]:
        return self._listeners(t, [*self.turns[t:], *reversed(self.turns[:t])])

    def _listeners(self, t: int, turns: list[Turn]) -> list[str]:
        speakers = dict.fromkeys(turn.speaker for turn in turns)
        return [speaker for speaker in speakers if speaker != self.turns[t].speaker]


def sessions(days: Iterable[list[Message]], length: int) -> list[Session]:
    """Every window that ends in a call to one of its speakers, from days that have enough."""
    found = []
    for messages in days:
        nicks = {message.speaker.lower() for message in messages}
        turns = [_turn(message, nicks) for message in messages]
        windows = (Session(turns[end - length : end]) for end in range(length, len(turns) + 1))
        usable = [window for window in windows if window.turns[-1].addressee in window.users]
        if len(usable) >= MIN_SESSIONS_A_DAY:
            found += usable
    return found


def _turn(message: Message, nicks: set[str]) -> Turn:
    speaker = message.speaker.lower()
    call = CALL.match(message.text)
    if call and call[1].lower() in nicks and call[1].lower() != speaker:
        return Turn(speaker, message.text[call.end() :], call[1].lower())
    return Turn(speaker, message.text, None)
