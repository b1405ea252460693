"""The commands that anyone may use."""

import re
from datetime import timedelta

from ..policy.restraints import Restraint
from . import wording
from .table import TABLE, Invocation, command

WHOM_DEFAULT, WHOM_MOST = 4, 10
DISPUTABLE = timedelta(minutes=15)


@command()
def help(asked: Invocation) -> list[str]:
    def listed(for_moderators: bool) -> list[str]:
        own = ((name, e.help) for name, e in TABLE.items() if e.for_moderators == for_moderators)
        return [f"{asked.config.prefix}{name}{text}" for name, text in own if text]

    return [
        f"I'm a {asked.config.label}. Name me and ask; follow-ups need no name",
        *listed(for_moderators=False),
        f"moderators: {', '.join(listed(for_moderators=True))}",
    ]


@command(" [N] [nick]: who the last lines were for")
def whom(asked: Invocation) -> list[str]:
    number = re.search(r"(?:^| )(-?\d{1,9})(?: |$)", asked.argument)
    count = min(int(number[1]) if number else WHOM_DEFAULT, WHOM_MOST)
    name = (asked.argument.replace(number[0], " ", 1) if number else asked.argument).strip()
    if count < 1:
        return [f"Give a number from 1 to {WHOM_MOST}, a nick, or both."]
    if name:
        records = asked.history.in_thread_by(asked.find(name), asked.post, count)
    else:
        records = asked.history.in_thread(asked.post, count)
    nothing = "I have no messages by that name here." if name else "I have no messages here yet."
    return wording.whom(records, asked.members.values()) or [nothing]


@command(": what I did with your last line")
def why(asked: Invocation) -> list[str]:
    last = asked.history.last_by(asked.post.person, asked.post)
    return [wording.why(last, asked.members.values()) if last else "I have no line of yours here."]


@command(": you did not mean me")
def notyou(asked: Invocation) -> list[str]:
    asked.history.dispute_last_answer(asked.post, DISPUTABLE)
    asked.restraints.impose(Restraint("dismissed", asked.post.channel.id, asked.post.person))
    return ["Sorry. I'll wait until you name me."]
