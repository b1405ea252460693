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
WOULD_HAVE_SPOKEN = Reason.observed.name, Reason.named_only.name
UNREMARKABLE = {"own", "automated", "stale", "unjudged", "noise", "for_room", "for_other"}


def printable(text: str) -> str:
    """Nothing in it can steer a terminal."""
    text = without_reordering(without_formatting(text))
    return UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def moved(membership: MembershipEvent) -> str:
    text = MEMBERSHIP_EVENTS[membership.kind].format(
        name=membership.name, other=membership.other or "someone"
    )
    return f"{text} ({membership.reason})" if membership.reason else text


def decision(said: Said) -> str | None:
    """What the bot did at the time, for a line that was or seemed to be for it."""
    row = said.row
    if not row.get("decision") or (row["decision"] in UNREMARKABLE and said.to != ME):
        return None
    remark = Reason[row["decision"]].value
    if row["decision"] in WOULD_HAVE_SPOKEN and row["answer"]:
        remark = f"I would have said: {row['answer']}"
    if said.wrong:
        return f"{remark}, and was told that the answer was wrong"
    return remark + ", and was told that I was not meant" * bool(row["disputed"])
