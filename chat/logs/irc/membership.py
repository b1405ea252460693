"""Joins, departures, renames, kicks and bans, in each program's English wording."""

import re
from datetime import datetime

from ...message import Change, MembershipEvent
from . import hexchat
from .rules import EXTENDED_JOIN

WHO = r"(?P<name>\S+)(?: [\[(<]\S*[\])>])?"
NAME = r"(?P<name>\S+?)"
OTHER = r"(?P<other>[^\s!:]+?)(?:!\S+?| \([^\s@]+@\S+\))?"
FULL_NAME = r"[^\s:]+(?: [^\s:(\[]+){1,2}"  # in Pidgin's XMPP rooms
END = r"\.?(?!\S)"
REASON = r"(?::\s(?P<said>.*)|\s+[\[(](?P<reason>.*)[\])]|\.?(?!\S))"
PLACE = r"(?:[#&]\S+?|IRC|irc|(?:the|this) (?:channel|room|server))"
FROM = r"(?:from|off) (?:the channel|\S+)"
WORDINGS: list[tuple[Change, str]] = [
    ("join", rf"{WHO}\s+(?:has joined|(?:joined|entered|returned to) {PLACE})"),
    ("join", rf"(?P<name>\S+){EXTENDED_JOIN}"),
    ("join", r"Joins: (?P<name>\S+)"),
    ("kick", rf"{WHO} left the room \(Kicked by {OTHER}(?: \((?P<reason>.*)\))?\)"),
    ("leave", rf"{WHO} has left [\w.-]+ \((?P<reason>.*)\)$"),  # ChatZilla names the network
    ("leave", rf"{WHO}\s+has (?:left|quit)(?: {PLACE})?{REASON}"),
    ("leave", rf"{WHO} (?:(?:left|[Qq]uit from) {PLACE}|Quit|got netsplit){REASON}"),
    ("leave", rf"(?:Parts|Quits): {WHO}{REASON}"),
    ("join", rf"(?P<name>{FULL_NAME})(?: \[\S+\])? entered the room"),
    ("leave", rf"(?P<name>{FULL_NAME}) left the room{REASON}"),
    ("rename", rf"(?P<name>{FULL_NAME}) is now known as (?P<other>{FULL_NAME}|\S+)$"),
    ("rename", rf"(?P<name>\S+) is now known as (?P<other>{FULL_NAME})$"),
    ("rename", rf"{WHO} (?:is now known as|changed nickname to) {OTHER}{END}"),
    ("rename", rf"Nick change: {NAME} -> {OTHER}{END}"),
    ("kick", rf"{NAME} (?:was |has been )?(?:kicked|booted) (?:{FROM} |off )?by {OTHER}{REASON}"),
    ("kick", rf"{OTHER} (?:has )?kicked {NAME}(?: {FROM})?{REASON}"),
    ("ban", rf"[Mm]ode(?:[/ ]\S+)? [\[(]\+b {NAME} ?[\])]\s+by {OTHER}{END}"),
    ("ban", rf"{OTHER} (?:(?:sets|changed) mode:? \+b|sets (?:a )?ban on) {NAME}{END}"),
    ("ban", rf"\S+: mode change '\+b {NAME}' by {OTHER}{END}"),
    ("unban", rf"[Mm]ode(?:[/ ]\S+)? [\[(]-b {NAME} ?[\])]\s+by {OTHER}{END}"),
    ("unban", rf"{OTHER} (?:(?:sets|changed) mode:? -b|removes (?:the )?ban on) {NAME}{END}"),
    ("unban", rf"\S+: mode change '-b {NAME}' by {OTHER}{END}"),
]
PATTERNS = [(kind, re.compile(pattern)) for kind, pattern in WORDINGS + hexchat.MEMBERSHIP_EVENTS]


def membership(text: str, time: datetime) -> MembershipEvent | None:
    """Topics, other modes and the like give nothing."""
    for kind, pattern in PATTERNS:
        if found := pattern.match(text):
            parts = found.groupdict()
            other = parts.get("other")
            reason = parts.get("reason") or parts.get("said") or None
            return MembershipEvent(
                time=time, kind=kind, name=found["name"], other=other, reason=reason
            )
    return None
