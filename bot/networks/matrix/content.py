"""The content of the bot's own Matrix messages."""

import re
from typing import Any

from rarm.model.text import ZERO_WIDTH_SPACE, without_reordering

from ..events import Reply

MAX_BODY = 4000


def notice(text: str) -> dict[str, Any]:
    """Plain text that notifies nobody."""
    body = without_reordering(text)[:MAX_BODY].encode(errors="replace").decode()
    return {
        "msgtype": "m.notice",
        # Servers that predate m.mentions look for @room in the body.
        "body": re.sub("@(?=room)", f"@{ZERO_WIDTH_SPACE}", body, flags=re.IGNORECASE),
        "m.mentions": {},
    }


def write_content(reply: Reply) -> dict[str, Any]:
    """A notice, as a reply, in the asker's thread. It notifies only someone who did not ask."""
    if not reply.event_id or reply.whisper:
        return notice("\n".join(reply.items))
    relation: dict[str, Any] = {"m.in_reply_to": {"event_id": reply.event_id}}
    if reply.thread:
        relation |= {"rel_type": "m.thread", "event_id": reply.thread, "is_falling_back": False}
    is_relayed = not reply.person.startswith("@")  # then no reply shows on their side
    call = f"{reply.speaker}: " if reply.redirected or is_relayed else ""
    content = notice(call + "\n".join(reply.items)) | {"m.relates_to": relation}
    if reply.redirected and not is_relayed:
        content["m.mentions"] = {"user_ids": [reply.person]}
    return content
