"""The content of the bot's own Matrix messages."""

import re
from dataclasses import replace
from typing import Any

from rarm.chat.text import ZERO_WIDTH_SPACE, without_reordering

from ..audience import Audience
from ..defusing import not_a_command, safe_items, safe_name
from ..events import Reply

MAX_BODY = 4000


def notice(text: str) -> dict[str, Any]:
    """Plain text that notifies nobody. A bridge may pass on each of its lines as a message."""
    lines = without_reordering(text).splitlines()
    body = "\n".join(map(not_a_command, lines))[:MAX_BODY].encode(errors="replace").decode()
    return {
        "msgtype": "m.notice",
        # Servers that predate m.mentions look for @room in the body.
        "body": re.sub("@(?=room)", f"@{ZERO_WIDTH_SPACE}", body, flags=re.IGNORECASE),
        "m.mentions": {},
    }


def write_content(reply: Reply, audience: Audience) -> dict[str, Any]:
    """A notice, as a reply, in the asker's thread. It notifies only someone who did not ask."""
    items = list(map(without_reordering, reply.items))
    reply = replace(reply, speaker=without_reordering(reply.speaker), items=items)
    text = "\n".join(safe_items(reply, audience))
    if not reply.event_id or reply.whisper:
        return notice(text)
    relation: dict[str, Any] = {"m.in_reply_to": {"event_id": reply.event_id}}
    if reply.thread:
        relation |= {"rel_type": "m.thread", "event_id": reply.thread, "is_falling_back": False}
    is_relayed = not reply.person.startswith("@")  # then no reply shows on their side
    call = f"{safe_name(reply, audience)}: " if reply.redirected or is_relayed else ""
    content = notice(call + text) | {"m.relates_to": relation}
    if reply.redirected and not is_relayed:
        content["m.mentions"] = {"user_ids": [reply.person]}
    return content
