"""What goes into the tracker, and what comes out."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

Basis = Literal["explicit", "inferred", "room", "noise"]
Opinion = Literal["yes", "no", "failed"]
Change = Literal["join", "leave", "rename", "kick", "ban", "unban"]


@dataclass(frozen=True, kw_only=True)
class Message:
    """One chat message. `addressee` and `reply_to` hold what the platform already knows.

    `bot` is the name of whoever would act on the verdict. A log also notes a message's `thread`,
    by the line that began it, and whether it is a `notice`. The tracker reads neither.
    A `person` is an id that outlasts a change of name. It defaults to the case-folded name.
    `members` are names that are there, though they may not have spoken. They are remembered.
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
    addressee_person: str | None = None
    second_opinion: Opinion | None = None  # only the bot and the service ask for one

    def as_dict(self) -> dict[str, Any]:
        """The verdict as JSON values, without the id and the second opinion."""
        values = {name: getattr(self, name) for name in VERDICT_FIELDS}
        return values | {"time": self.time.isoformat()}


VERDICT_FIELDS = [
    field.name
    for field in fields(Verdict)
    if field.name not in ("addressee_person", "second_opinion")
]
# An export's columns keep their places, so a verdict's newer fields stand after all the others.
LAST_COLUMNS = ["doubtful"]
FIRST_COLUMNS = [name for name in VERDICT_FIELDS if name not in LAST_COLUMNS]
