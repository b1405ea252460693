"""Tells the history that a server or a bouncer replays from what is being said now."""

import re
from collections import Counter
from datetime import datetime
from hashlib import sha256

from .clock import stamp_of
from .connection import Line
from .roster import Roster

HISTORY_BATCHES = "chathistory", "draft/chathistory", "znc.in/playback"
ZNC = "***"
ZNC_ENDS = "Playback Complete."
ZNC_TIME = re.compile(r"\[\d\d:\d\d(?::\d\d)?\] ")
PRIVATE = ""


def announces_replay(line: Line) -> bool:
    """As ZNC, in any language, and InspIRCd do for a client that gets no batches."""
    match line.command, line.params:
        case "privmsg", [_, text]:
            return line.nick == ZNC and text != ZNC_ENDS
        case "notice", [_, text]:
            return not line.host and "lines of pre-join history" in text
    return False


class Replays:
    """A replay comes in one piece as the bot arrives, so any answer to a ping comes after it."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._announced = False
        self._batches: set[str] = set()
        self._arrivals: dict[str, datetime | None] = {}  # by the server's clock
        self._second: datetime | None = None
        self._repeats: Counter[str] = Counter()  # of each message within that second

    def update(self, line: Line) -> None:
        match line.command, line.params:
            case "batch", [reference, kind, *_] if kind in HISTORY_BATCHES:
                self._batches.add(reference[1:])
            case "batch", [reference]:
                self._batches.discard(reference[1:])
            case "welcome", _:
                self._arrivals[PRIVATE] = stamp_of(line)
            case "join", [channel, *_] if self._roster.is_me(line.nick):
                self._arrivals[self._roster.fold(channel)] = stamp_of(line)
                self._repeats.clear()  # a replay may follow
            case "pong", _:
                self._announced = False
                self._arrivals.clear()
            case _ if announces_replay(line) or line.nick == ZNC:
                self._announced = announces_replay(line)

    def read(self, line: Line, target: str, text: str) -> tuple[bool, str]:
        """Whether it is history, and its text without the time that ZNC puts first."""
        place = PRIVATE if self._roster.is_me(target) else self._roster.fold(target)
        stamp = stamp_of(line)
        arrived = self._arrivals.get(place)
        # ZNC does not announce the private messages that it has kept.
        may_be_znc = self._announced or (place == PRIVATE and place in self._arrivals)
        if may_be_znc and not stamp and (time := ZNC_TIME.match(text)):
            return True, text[time.end() :]
        earlier = bool(stamp and arrived and stamp < arrived)
        return self._announced or earlier or line.tags.get("batch") in self._batches, text

    def fingerprint(self, line: Line) -> str | None:
        """An id that a message has again when replayed, where there is a time but no `msgid`."""
        if not (stamp := stamp_of(line)):
            return None
        second = stamp.replace(microsecond=0)  # InspIRCd's history keeps no more
        if second != self._second:
            self._second = second
            self._repeats.clear()
        message = repr((second.isoformat(), line.nick, line.params))
        self._repeats[message] += 1
        return sha256(f"{message}{self._repeats[message]}".encode()).hexdigest()[:32]
