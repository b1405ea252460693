"""Turns joins, departures, renames, kicks and bans into what the bot notes."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from uuid import uuid4

from rarm.bot.values import Place
from rarm.chat.message import Change, MembershipEvent

from ..events import MembershipChanged
from .accounts import account_of
from .connection import Line
from .roster import Roster
from .text import plain


def membership_events(line: Line, roster: Roster, time: datetime) -> Iterator[MembershipChanged]:
    """Read a line before the roster's departures, while it still knows who was where."""
    nick = roster.fold(line.nick)
    everywhere = [name for name, members in roster.channels.items() if nick in members]

    def own(
        channel: str, kind: Change, reason: str = "", new: str | None = None, vacates: bool = False
    ) -> MembershipChanged:
        person = roster.person(line.nick)
        why = plain(reason) or None
        return MembershipChanged(
            place=Place(roster.fold(channel)),
            event_id=uuid4().hex,
            membership=MembershipEvent(
                time=time, kind=kind, name=line.nick, other=new, reason=why, person=person
            ),
            nick=roster.fold(new or line.nick),
            account=account_of(line, roster),
            host=line.host,
            connection=roster.connection(line.nick),
            vacated=nick if vacates else None,
        )

    match line.command, line.params:
        case "join", [channel, *_]:
            yield own(channel, "join")
        case "part", [channel, *reason]:
            yield own(channel, "leave", " ".join(reason), vacates=len(everywhere) == 1)
        case "quit", reason:
            for channel in everywhere:
                yield own(channel, "leave", " ".join(reason), vacates=channel == everywhere[-1])
        case "nick", [new, *_]:
            vacates = nick not in (roster.person(line.nick), roster.fold(new))
            for channel in everywhere:
                yield own(channel, "rename", new=new, vacates=vacates)
        case "kick", [channel, name, *reason]:
            yield _done_to(name, roster.person(name), own(channel, "kick", " ".join(reason)))
        case "mode", [channel, changes, *arguments] if roster.fold(channel) in roster.channels:
            for adding, mode, mask in roster.mode_changes(changes, arguments):
                if mode == "b" and mask:
                    yield _done_to(mask, None, own(channel, "ban" if adding else "unban"))


def _done_to(name: str, person: str | None, event: MembershipChanged) -> MembershipChanged:
    """The line's sender did this to someone else."""
    by = event.membership
    membership = replace(by, name=name, person=person, other=by.name, other_person=by.person)
    return MembershipChanged(place=event.place, event_id=event.event_id, membership=membership)
