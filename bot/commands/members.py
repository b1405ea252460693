"""The commands that anyone may use."""

import re
from datetime import timedelta

from ..export.stored import open_questions
from ..export.unanswered import HORIZON
from ..policy.mutes import Mute
from . import wording
from .table import TABLE, Invocation, Refusal, command

WHOM_DEFAULT = 4
WHOM_MOST = 10
WHOM_SEARCHED = 100  # some may not be quoted
DISPUTABLE = timedelta(minutes=15)
RECENT = timedelta(days=1)


@command()
def help(asked: Invocation) -> list[str]:
    follow_ups = "; follow-ups need no name" if asked.config.mode == "inferred" else ""
    for_members = [f"I'm a {asked.config.label}. Name me and ask{follow_ups}"]
    for_moderators: list[str] = []
    for name, entry in TABLE.items():
        if entry.help:
            listing = for_moderators if entry.for_moderators else for_members
            listing.append(f"{asked.config.prefix}{name}{entry.help}")
    return [*for_members, f"moderators: {', '.join(for_moderators)}"]


@command(" [N] [nick]: who the last lines were for")
def whom(asked: Invocation) -> list[str]:
    count = WHOM_DEFAULT
    name = asked.argument
    if number := re.search(r"(?:^| )(-?\d{1,9})(?: |$)", name):
        count = min(int(number[1]), WHOM_MOST)
        name = name.replace(number[0], " ", 1).strip()
    if count < 1:
        return [f"Give a number from 1 to {WHOM_MOST}, a nick, or both."]
    if name:
        records = asked.history.in_thread_by(asked.find(name), asked.post, WHOM_SEARCHED)
    else:
        records = asked.history.in_thread(asked.post, WHOM_SEARCHED)
    quoted = asked.quoting.allowed(records, count)
    nothing = f"I have no messages{' by that name' if name else ''} that I can show here."
    return wording.whom(quoted, asked.members.values()) or [nothing]


@command(": recent questions that are still open")
def unanswered(asked: Invocation) -> list[str]:
    still_open = open_questions(asked.history.recent(asked.post, RECENT, HORIZON))
    quoted = asked.quoting.allowed(still_open)
    lines = wording.unanswered(quoted, asked.post.time, asked.members.values())
    return lines or ["I see no open question from the last day."]


@command(": what I did with your last line", reviews=True)
def why(asked: Invocation) -> list[str]:
    person = _subject(asked)
    own = person == asked.post.person
    last = asked.history.last_by(person, asked.post)
    if not last:
        return [f"I have no line of {'yours' if own else 'theirs'} here."]
    if not asked.quoting.allowed([last]):
        return ["That line is not for everyone here, so I won't repeat it."]
    return [wording.why(last, asked.members.values(), own)]


@command(": you did not mean me", reviews=True, stores=True)
def notyou(asked: Invocation) -> list[str]:
    person = _subject(asked)
    own = person == asked.post.person
    disputed = asked.history.dispute_last_answer(person, asked.post, DISPUTABLE if own else RECENT)
    if own or (disputed and asked.post.time - disputed.post.time < DISPUTABLE):
        asked.mutes.add(Mute("dismissed", asked.post.channel.id, person))
    if own:
        return ["Sorry. I'll wait until you name me."]
    if not disputed:
        return ["I had no answer to any line of theirs in the last day."]
    if not asked.quoting.allowed([disputed]):
        return ["Noted: the last line of theirs that I had an answer to was not for me."]
    return [wording.disputed(disputed, asked.members.values())]


def _subject(asked: Invocation) -> str:
    """Whose line is meant. A member's words that name nobody are only chatter."""
    if not asked.argument:
        return asked.post.person
    if asked.post.moderator:
        return asked.named_person()
    if asked.find(asked.argument) not in (None, asked.post.person):
        raise Refusal("Only this channel's moderators can do that for someone else's line.")
    return asked.post.person
