"""What goes into the tracker, and what comes out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, NamedTuple

Basis = Literal["explicit", "inferred", "room", "noise"]
Opinion = Literal["yes", "no", "failed"]
Change = Literal["join", "leave", "rename", "kick", "ban", "unban"]


class Addressee(NamedTuple):
    name: str
    person: str


@dataclass(frozen=True, kw_only=True)
class Message:
    """One chat message. `addressee` and `reply_to` hold what the platform already knows.

    `bot` is the name of whoever would act on the verdict. A log also notes a message's `thread`,
    by the line that began it, and whether it is a `notice`. The tracker reads neither.
    A `person` is an id that outlasts a change of name. It defaults to the case-folded name.
    `members` are names that are there, though they may not have spoken. They are remembered.
    `also_called` are those whom the platform knows it to call besides the `addressee`.
    """

    line: int
    time: datetime
    speaker: str
    text: str
    addressee: str | None = None
    reply_to: int | None = None
    bot: str | None = None
    thread: int | None = None
    notice: bool = False
    person: str | None = None
    addressee_person: str | None = None
    bot_person: str | None = None
    members: tuple[str, ...] = ()
    also_called: tuple[Addressee, ...] = ()


@dataclass(frozen=True, kw_only=True)
class MembershipEvent:
    """A change in who is there. It gets no verdict. A `person` is an id, where there is one."""

    time: datetime
    kind: Change
    name: str  # whom it happened to, or a ban's mask
    other: str | None = None  # their new name, or who did it
    reason: str | None = None
    person: str | None = None
    other_person: str | None = None

    @property
    def names_a_mask(self) -> bool:
        return self.kind in ("ban", "unban") and "!" in self.name


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Who a message is for. docs/library.md explains each field."""

    line: int
    time: datetime
    speaker: str
    text: str
    addressee: str | None
    basis: Basis
    confidence: float
    actionable: bool
    reply_to: int | None
    conversation: int | None  # none only where a bot had to do without the models
    doubtful: bool = False
    addressees: list[str] = field(default_factory=list, hash=False)
    addressee_person: str | None = None
    also_called: tuple[Addressee, ...] = ()  # the addressees after the first, with their ids
    second_opinion: Opinion | None = None  # only the bot and the service ask for one

    def as_dict(self) -> dict[str, Any]:
        """The verdict as JSON values, without the ids and the second opinion."""
        values = {name: getattr(self, name) for name in VERDICT_FIELDS}
        return values | {"time": self.time.isoformat()}


def addressee_names(first: str | None, also_called: Iterable[Addressee] = ()) -> list[str]:
    return [first, *(other.name for other in also_called)] if first else []


ID_FIELDS = {"addressee_person", "also_called"}
VERDICT_FIELDS = [
    field.name for field in fields(Verdict) if field.name not in {*ID_FIELDS, "second_opinion"}
]
# An export's columns keep their places, so a verdict's newer fields stand after all the others.
LAST_COLUMNS = ["doubtful", "addressees"]
FIRST_COLUMNS = [name for name in VERDICT_FIELDS if name not in LAST_COLUMNS]
