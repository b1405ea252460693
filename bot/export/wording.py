"""How the text and HTML formats put things."""

import re

from rarm.chat.message import MembershipEvent
from rarm.chat.text import without_formatting, without_reordering

from ..policy.reasons import Reason
from ..values import ME
from .transcript import Said

# Control characters, line separators, and lone surrogates.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
MEMBERSHIP_EVENTS = {
    "join": "{name} joined",
    "leave": "{name} left",
    "rename": "{name} is now known as {other}",
    "kick": "{name} was kicked by {other}",
    "ban": "{name} was banned by {other}",
    "unban": "{name} was unbanned by {other}",
}
HELD_BACK = {Reason.observed, Reason.named_only}  # the channel's mode kept an answer unsaid
UNREMARKABLE = {"own", "automated", "stale", "unjudged", "noise", "for_room", "for_other"}


def printable(text: str) -> str:
    """Nothing in it can steer a terminal."""
    text = without_reordering(without_formatting(text))
    return UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def describe_event(event: MembershipEvent) -> str:
    text = MEMBERSHIP_EVENTS[event.kind].format(name=event.name, other=event.other or "someone")
    return f"{text} ({event.reason})" if event.reason else text


def decision(said: Said) -> str | None:
    """What the bot did at the time, for a line that was or seemed to be for it."""
    row = said.row
    if not row.get("decision") or (row["decision"] in UNREMARKABLE and said.to != ME):
        return None
    reason = Reason[row["decision"]]
    remark = reason.value
    if reason in HELD_BACK and row["answer"]:
        remark = f"I would have said: {row['answer']}"
    if said.wrong:
        return f"{remark}, and was told that the answer was wrong"
    return f"{remark}, and was told that I was not meant" if row["disputed"] else remark
