"""The one table of commands, and what each handler is given."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from ..policy.mutes import Mutes
from ..schema.settings import BotConfig
from ..store.eraser import Eraser
from ..store.history import History
from ..store.lessons import Lessons
from ..store.quoting import Quoting
from ..values import Channel, Post


class Refusal(Exception):
    """Ends a command, with its message as the reply."""


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """One use of a command. Plain handlers run on the store's thread, so they may block."""

    post: Post
    argument: str
    config: BotConfig
    members: Mapping[str, str]  # the name of each person who is there
    history: History
    quoting: Quoting  # every line that the reply draws on must pass it
    lessons: Lessons
    moderated: Mapping[Channel, bool]  # whether its author moderates each of the bot's channels
    mutes: Mutes
    privacy_notice: list[str]
    eraser: Eraser
    export_since: Callable[[datetime], None]  # an export is slow, so this only orders it

    def find(self, name: str) -> str | None:
        """The person of that name, as typed or else without the @ of a mention or a rank."""
        name = name.rstrip(":, ")
        forms = dict.fromkeys([name, name.lstrip("@+%~&")])
        found = (self.history.person_called(form, self.post, self.members) for form in forms)
        return next(filter(None, found), None)

    def named_person(self) -> str:
        """The person whom the argument names."""
        if person := self.find(self.argument):
            return person
        raise Refusal("I know nobody here by that name.")


# A handler returns the reply's lines. One that must wait is async, and runs in the background.
Handler = Callable[[Invocation], list[str] | Awaitable[list[str]]]


@dataclass
class command:
    """A decorator that enters a function in the table, under the function's name."""

    help: str | None = None  # what follows its name in `!help`; none leaves it out
    for_moderators: bool = False
    even_if_observing: bool = False
    reviews: bool = False  # a moderator gets its reply, privately, where the bot only observes
    stores: bool = False  # its effect lasts only if the database does
    teaches: bool = False  # it needs `Invocation.moderated`, which is otherwise empty
    arguments: tuple[str, ...] | None = None  # with any other, the line is no command of ours

    def __call__(self, handler: Handler) -> Handler:
        self.handler = handler
        TABLE[handler.__name__] = self
        return handler


TABLE: dict[str, command] = {}
