"""Ids by which a replayed message is recognised, on servers that give a time but no `msgid`."""

from collections import Counter
from datetime import datetime
from hashlib import sha256

from .clock import stamp_of
from .connection import Line


class Fingerprints:
    """They go by the second, as InspIRCd's history keeps no more. Repeats in one are counted."""

    def __init__(self) -> None:
        self._second: datetime | None = None
        self._seen: Counter[str] = Counter()

    def start_again(self) -> None:
        self._seen.clear()

    def of(self, line: Line) -> str | None:
        if not (stamp := stamp_of(line)):
            return None
        second = stamp.replace(microsecond=0)
        if second != self._second:
            self._second = second
            self.start_again()
        message = repr((second.isoformat(), line.nick, line.params))
        self._seen[message] += 1
        return sha256(f"{message}{self._seen[message]}".encode()).hexdigest()[:32]
