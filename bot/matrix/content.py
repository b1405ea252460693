"""Reads and writes the content of Matrix messages. Anything in an event may be malformed."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from ..network import Reply
from ..whom import ZERO_WIDTH_SPACE

TEXT_TYPES = "m.text", "m.notice", "m.emote"
MAX_BODY = 4000
QUOTED_LINES = re.compile(r"\A(?:>.*\n)+\n?")
PILL = re.compile(r"""<a\s[^<>]{0,200}?href=["']https://matrix\.to/#/((?:@|%40)[^"'?/]{1,800})""")


def text_at(value: Any, *keys: str) -> str | None:
    found = at(value, *keys)
    return found if isinstance(found, str) else None


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


@dataclass(frozen=True)
class Content:
    text: str
    notice: bool
    mentions: list[str]
    reply_to: str | None
    thread: str | None
    replaces: str | None


def read_content(content: Any) -> Content | None:
    """None for anything but text."""
    relation = at(content, "m.relates_to")
    kind, target = text_at(relation, "rel_type"), text_at(relation, "event_id")
    reply_to = text_at(relation, "m.in_reply_to", "event_id")
    if kind == "m.replace":
        content = at(content, "m.new_content") if target else None
    text = text_at(content, "body")
    if text is None or text_at(content, "msgtype") not in TEXT_TYPES:
        return None
    if reply_to:
        text = QUOTED_LINES.sub("", text)  # older clients quote the message that they answer
    if kind == "m.thread" and at(relation, "is_falling_back"):
        reply_to = None  # it is there only for clients without threads
    return Content(
        text=text.strip(),
        notice=content["msgtype"] == "m.notice",
        mentions=_mentions(content),
        reply_to=reply_to,
        thread=target if kind == "m.thread" else None,
        replaces=target if kind == "m.replace" else None,
    )


def _mentions(content: Any) -> list[str]:
    html = (text_at(content, "formatted_body") or "").rpartition("</mx-reply>")[2]
    listed = at(content, "m.mentions", "user_ids")
    users = [user for user in listed if isinstance(user, str)] if isinstance(listed, list) else []
    return list(dict.fromkeys([*map(unquote, PILL.findall(html)), *users]))


def write_content(reply: Reply) -> dict[str, Any]:
    """A plain notice, as a reply, in the asker's thread. It notifies nobody."""
    relation: dict[str, Any] = {"m.in_reply_to": {"event_id": reply.event_id}}
    if reply.thread:
        relation |= {"rel_type": "m.thread", "event_id": reply.thread, "is_falling_back": False}
    body = "\n".join(reply.items)[:MAX_BODY].encode(errors="replace").decode()
    return {
        "msgtype": "m.notice",
        # Servers that predate m.mentions look for @room in the body.
        "body": re.sub("@(?=room)", f"@{ZERO_WIDTH_SPACE}", body, flags=re.IGNORECASE),
        "m.mentions": {},
        "m.relates_to": relation,
    }
