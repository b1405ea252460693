"""Since when everyone in a room has been able to read it."""

from math import inf
from typing import Any

OPEN = "shared", "world_readable"
PRESENT = "join", "invite"


def seen_since(state: list[dict[str, Any]]) -> float:
    """In the server's milliseconds. A change of name counts as an arrival, since it hides one."""
    arrival = 0.0
    hidden_until = 0.0
    for event in state:
        content = event["content"]
        time = event["origin_server_ts"]
        match event["type"], event["state_key"]:
            case "m.room.member", _ if content.get("membership") in PRESENT:
                arrival = max(arrival, time)
            case "m.room.history_visibility", "" if content.get("history_visibility") in OPEN:
                hidden_until = max(hidden_until, time)
            case "m.room.history_visibility" | "m.room.encryption", "":
                hidden_until = inf
    return min(arrival, hidden_until)
