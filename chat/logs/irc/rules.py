"""What a program's table is made of."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from ..clock import DATE, TIME, WEEKDAYS

RANK = r"[ ~&@%+]*"
# WeeChat puts an account and a real name between the nick and the host.
EXTENDED_JOIN = r"(?: \[\S+\])?(?: \(.{0,200}\))? \([^\s@]+@\S+\) has joined [#&]"
CHANNEL = r"\S+ (?=\d{4}-\d\d-\d\d \[)"  # the disentanglement corpus puts it first
LOST_COLOUR = r"\d\d?(?=\[)"  # mIRC's, once a web page has dropped its control character
STAMP = (
    rf"\s*(?:{CHANNEL}|{LOST_COLOUR})??\[?(?:(?P<date>{DATE}|{'|'.join(WEEKDAYS)})[T ]\[?)??"
    rf"{TIME}\]?(?=[\s<*]|-!-|$)"
    r"|@(?P<epoch>\d{9,10})(?= )"
)


class Kind(Enum):
    """What a line is. Its pattern has the groups that are named here."""

    SAID = auto()  # `nick` said or did `text`
    SAID_IF_KNOWN = auto()  # the same, if `nick` is a known person and no status had this `glyph`
    STATUS = auto()  # the program's own `text`, which may tell of a membership event
    HEADER = auto()  # its `text` may hold a date
    IGNORED = auto()  # a notice, and the like


@dataclass(frozen=True)
class Program:
    """A line is read by the first rule that matches what follows its stamp."""

    name: str
    rules: Sequence[tuple[Kind, str]] = ()
    stamp: str = STAMP
    unstamped: Sequence[tuple[Kind, str]] = ()
    fits: Callable[[str], object] = bool  # whether the rules hold for a file that starts so
    multiline: bool = False  # whether a message goes on in lines without a stamp


def any_of(*patterns: str) -> str:
    """One pattern for several, without their groups' names, which would clash."""
    return re.sub(r"\(\?P<\w+>", "(?:", f"(?:{'|'.join(patterns)})")
