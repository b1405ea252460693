"""Whether a ban's or a quiet's mask may cover the sender of a line."""

import re
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network

from .connection import Line
from .roster import Roster

ADDRESS = re.compile(r"(?:[.*?]*\d[\d.*?]*|[\da-f*?]*:[\da-f:*?]*)(?:/\d+)?")


def may_match(mask: str, line: Line, roster: Roster) -> bool:
    """`mask` is folded. What only the server can tell counts as a match."""
    if mask.startswith("$"):
        return _extban_may_match(mask[1:], line, roster)
    user_mask, _, host_mask = _without_forward(mask).rpartition("@")
    user, _, host = roster.fold(f"{line.nick}!{line.host}").rpartition("@")
    behind_a_cloak = bool(ADDRESS.fullmatch(host_mask)) and not ADDRESS.fullmatch(host)
    return _matches(user, user_mask) and (behind_a_cloak or _matches_host(host, host_mask))


def _extban_may_match(extban: str, line: Line, roster: Roster) -> bool:
    kind, _, pattern = _without_forward(extban).partition(":")
    if kind not in ("a", roster.fold("~a")) or "account-tag" not in roster.capabilities:
        return True
    account = roster.fold(line.tags.get("account") or "")
    matches = bool(account) and _matches(account, pattern or "*")
    return matches if kind == "a" else not matches


def _without_forward(mask: str) -> str:
    return mask.partition("$")[0]


def _matches_host(host: str, mask: str) -> bool:
    try:
        return ip_address(host) in ip_network(mask, strict=False)
    except ValueError:
        return _matches(host, mask)


def _matches(text: str, mask: str) -> bool:
    """Only * and ? are special."""
    return fnmatchcase(text, mask.replace("[", "[[]"))
