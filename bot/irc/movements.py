"""Turns joins, departures, renames, kicks and bans into what the bot notes."""

from collections.abc import Iterator
from dataclasses import replace
from uuid import uuid4

from rarm.model.message import Change

from ..network import Happened, Place
from .connection import Line
from .hearing import time_of
from .roster import Roster
from .text import plain


def movements(line: Line, roster: Roster) -> Iterator[Happened]:
    """Read a line before the roster does, while it still knows who was where."""
    everywhere = (
        name for name, members in roster.channels.items() if roster.fold(line.nick) in members
    )
    match line.command, line.params:
        case "join", [channel, *_]:
            yield _happened(line, roster, channel, "join")
        case "part", [channel, *reason]:
            yield _happened(line, roster, channel, "leave", " ".join(reason))
        case "quit", reason:
            for channel in everywhere:
                yield _happened(line, roster, channel, "leave", " ".join(reason))
        case "nick", [new, *_]:
            for channel in everywhere:
                happened = _happened(line, roster, channel, "rename")
                yield replace(happened, nick=roster.fold(new), other=new)
        case "kick", [channel, nick, *reason]:
            kick = _moderated(_happened(line, roster, channel, "kick", " ".join(reason)), nick)
            yield replace(kick, person=roster.person(nick))
        case "mode", [channel, changes, *arguments] if roster.fold(channel) in roster.channels:
            for adding, mode, mask in roster.mode_changes(changes, arguments):
                if mode == "b" and mask:
                    kind: Change = "ban" if adding else "unban"
                    yield _moderated(_happened(line, roster, channel, kind), mask)


def _happened(line: Line, roster: Roster, channel: str, kind: Change, reason: str = "") -> Happened:
    return Happened(
        place=Place(roster.fold(channel)),
        event_id=uuid4().hex,
        time=time_of(line),
        kind=kind,
        person=roster.person(line.nick),
        name=line.nick,
        nick=roster.fold(line.nick),
        account=roster.fold(line.tags.get("account") or "") or None,
        reason=plain(reason) or None,
    )


def _moderated(done: Happened, target: str) -> Happened:
    """The line's sender did this to someone else."""
    unknown = replace(done, person=None, name=target, nick=None, account=None)
    return replace(unknown, other_person=done.person, other=done.name)
