"""Tells who is behind a bridge. By default, mautrix's bridges and heisenbridge drop notices."""

import re
from collections.abc import Iterable

NETWORKS = (
    "irc|hbirc|telegram|whatsapp|signal|discord|slack|meta|facebook|instagram|twitter|bluesky"
    "|gmessages|gvoice|googlechat|imessage|linkedin|zulip"
)
PUPPET = re.compile(rf"@(?:_|(?:{NETWORKS})[_/])")  # the spec suggests `_` to application services
HEISENBRIDGE = "@heisenbridge:"


def seems_bridged(person: str, members: Iterable[str]) -> bool:
    """By user ids alone, as a bridge may lack the power to announce itself in a room's state."""
    is_relayed = not person.startswith("@")
    if is_relayed or PUPPET.match(person):
        return True
    return any(member.startswith(HEISENBRIDGE) for member in members)
