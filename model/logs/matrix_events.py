"""Reads Matrix events, live or exported. Anything in an event may be malformed."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from ..message import Change

TEXT_TYPES = "m.text", "m.notice", "m.emote"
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


def membership_change(event: Any) -> Change | None:
    """What an event did to the user in its `state_key`."""
    if at(event, "type") != "m.room.member" or not text_at(event, "state_key"):
        return None
    before, after = at(event, "unsigned", "prev_content"), at(event, "content")
    match text_at(before, "membership"), text_at(after, "membership"):
        case "join", "join":
            return "rename" if at(before, "displayname") != at(after, "displayname") else None
        case _, "join":
            return "join"
        case _, "ban":
            return "ban"
        case "ban", "leave":
            return "unban"
        case "join" | None, "leave":
            return "leave" if event["state_key"] == at(event, "sender") else "kick"
    return None
