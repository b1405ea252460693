"""What every format is written from, whether it comes from the store or from a log file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from rarm.chat.message import MembershipEvent


@dataclass(slots=True)
class Said:
    """A message. People are known by ids that outlast their names."""

    row: dict[str, Any]
    person: str
    to: str | None
    from_bot: bool = False
    is_command: bool = False  # a command, or its output
    guessed: bool = False  # the live bot only inferred whom it was for
    automated: bool = False  # a notice, or from a flagged bot
    not_meant: bool = False  # its author said `!notyou`, and had not called the bot by name
    wrong: bool = False  # its answer was called wrong
    rejected: bool = False  # its asker turned down what the bot had for it
    also_to: tuple[str, ...] = ()  # the people behind the row's `addressees` after the first
    answer_for: int | None = None  # the earlier line that the bot's answer to it was for
    source: str | None = None  # of that answer: an entry's first question, or a page
    # In a log of several files, `row` counts lines through them all. This has the file's numbers.
    in_file: dict[str, Any] = field(default_factory=dict)

    @property
    def told(self) -> tuple[str, ...]:
        """Everyone whom it is for, in the order of the row's `addressees`."""
        return (self.to, *self.also_to) if self.to else ()

    @property
    def written(self) -> dict[str, Any]:
        """The row as JSON Lines has it."""
        return self.row | self.in_file


Item = Said | MembershipEvent
FindNames = Callable[[str], Iterable[tuple[int, int]]]  # their spans in lower-case text


@dataclass(frozen=True)
class Section:
    """One channel, or one log."""

    title: str
    items: Iterable[Item]
    dated: bool = True  # if not, only the times of day are real

    def messages(self) -> Iterator[Said]:
        return (item for item in self.items if isinstance(item, Said))


@dataclass(frozen=True)
class Transcript:
    sections: Iterable[Section]  # read once, as a stream
    columns: list[str]
    names: dict[str, str] = field(default_factory=dict)  # every name in it, and whose it is
    from_files: bool = False  # `line` then counts the lines of a file
    find_absent: FindNames | None = None  # people who were forgotten, or opted out

    def messages(self) -> Iterator[Said]:
        return (said for section in self.sections for said in section.messages())
