"""Each channel's sliding window in the tracker, refilled from the store when it is missing."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

from rarm.model import Message, Tracker, Verdict

from .network import ME
from .store.tables import VERDICT, Record

logger = logging.getLogger(__name__)

WINDOW = 160  # twice what a verdict looks at, as those lines' own verdicts feed into it
MAX_WINDOWS = 500
MAX_PEOPLE = 2000

Key = tuple[int, str | None]  # a channel and a thread


@dataclass
class Cast:
    """Gives each person one name for the tracker, though real names change and collide."""

    handles: dict[str, str] = field(default_factory=dict)
    people: dict[str, tuple[str, str]] = field(default_factory=dict)  # id and latest name

    def handle(self, person: str, name: str) -> str:
        if person not in self.handles:
            candidates = ((name + "_" * extra).casefold() for extra in count())
            self.handles[person] = next(h for h in candidates if h and h not in self.people)
        self.people[self.handles[person]] = person, name
        return self.handles[person]

    def message(self, record: Record) -> Message:
        called = record.called_person and self.handle(
            record.called_person, record.called_name or ""
        )
        return Message(
            line=record.id,
            time=record.time,
            speaker=self.handle(record.person, record.speaker),
            text=record.text,
            addressee=called,
            reply_to=record.quoted,
        )

    def columns(self, verdict: Verdict) -> dict[str, object]:
        person, name = self.people[verdict.addressee] if verdict.addressee else (None, None)
        values = verdict.basis, verdict.confidence, verdict.actionable, verdict.reply_to
        return dict(zip(VERDICT, (name, person, *values, verdict.conversation), strict=True))


class Windows:
    """Blocks, so it belongs on the models' thread. `load` gives the window before a message."""

    def __init__(self, tracker: Tracker, load: Callable[[Record, int], list[Record]]) -> None:
        self.tracker = tracker
        self.load = load
        self._casts: dict[Key, Cast] = {}  # least recently used first

    def judge(self, records: Sequence[Record], rewritten: set[int]) -> None:
        """Fill in the verdicts. Where the models fail on a message, only that one goes without.

        The windows of `rewritten` channels no longer match the store, and are read again.
        """
        for key in [key for key in self._casts if key[0] in rewritten]:
            self._drop(key)
        if not self._try(records) and len(records) > 1:
            for record in records:
                self._try([record])

    def _try(self, records: Sequence[Record]) -> bool:
        groups: dict[Key, list[Record]] = {}
        for record in records:
            groups.setdefault((record.channel_id, record.thread), []).append(record)
        try:
            self._judge(groups)
        except Exception:
            logger.exception("The models failed on message %d", records[0].id)
            for key in groups:
                self._drop(key)
            return False
        return True

    def _judge(self, groups: dict[Key, list[Record]]) -> None:
        messages = {}
        for key, records in groups.items():
            cast = self._casts.pop(key, None)
            earlier = [] if cast else self.load(records[0], WINDOW)
            self._casts[key] = cast = cast or Cast()
            messages[str(key)] = list(map(cast.message, earlier + records))
        verdicts = self.tracker.observe_channels(messages)
        for key, records in groups.items():
            for verdict, record in zip(verdicts[str(key)][-len(records) :], records, strict=True):
                for column, value in self._casts[key].columns(verdict).items():
                    setattr(record, column, value)
            if len(self._casts[key].people) > MAX_PEOPLE:
                self._drop(key)
        while len(self._casts) > MAX_WINDOWS:
            self._drop(next(iter(self._casts)))

    def _drop(self, key: Key) -> None:
        self._casts.pop(key, None)
        self.tracker.forget(str(key))


def judge_by_name(record: Record, my_name: str) -> None:
    """The verdict that needs no model: a call is explicit, and a command is for the bot."""
    command = record.aside and record.person != ME
    if command or record.called_person:
        record.addressee_person = ME if command else record.called_person
        record.addressee = my_name if command else record.called_name
        record.basis, record.confidence, record.reply_to = "explicit", 1.0, record.quoted
    if record.aside:
        record.conversation = record.id if command else record.quoted
