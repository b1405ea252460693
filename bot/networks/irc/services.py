"""Tells a network's services and a bouncer's modules from people."""

import re

from .connection import Line

NICKS = re.compile(r"[A-Z][A-Za-z]*Serv|(?i:(?:nick|chan|memo|oper|host|bot|bouncer)serv|global)")
# The last two are Undernet's X and QuakeNet's Q.
HOSTS = re.compile(r".*@services\..*|cservice@undernet\.org|.*@cserve\.quakenet\.org", re.I)
BOT_TAGS = frozenset(["bot", "draft/bot"])
LOST = re.compile(r"\S+ Disconnected from IRC")


def is_from_software(line: Line) -> bool:
    """The server or the bouncer itself: no nick has a dot or a star."""
    return not line.nick or "." in line.nick or "*" in line.nick or line.host.endswith("@znc.in")


def says_server_is_lost(line: Line) -> bool:
    """ZNC keeps its client connected while it has no server."""
    from_znc = line.command == "privmsg" and line.host.endswith("@znc.in")
    return from_znc and "*" in line.nick and bool(LOST.match(" ".join(line.params)))


def is_from_service(line: Line) -> bool:
    tagged = "inspircd.org/service" in line.tags
    return tagged or bool(NICKS.fullmatch(line.nick) or HOSTS.fullmatch(line.host))


def is_from_bot(line: Line) -> bool:
    return not BOT_TAGS.isdisjoint(line.tags) or is_from_service(line)
