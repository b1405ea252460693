"""Reads Matrix events, live or exported. Anything in an event may be malformed."""

import re
from dataclasses import dataclass
from html import unescape
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..message import Change

AUTOMATED = "org.matrix.msc1767.automated"  # MSC3955: a message of any type is like a notice
TEXT_TYPES = "m.text", "m.notice", "m.emote"
MEDIA_TYPES = "m.image", "m.file", "m.video", "m.audio"
QUOTED_LINES = re.compile(r"\A(?:>.*\n)+\n?")
PILL = re.compile(
    r"""<a\s[^<>]{0,200}?href=["']https://matrix\.to/#/((?:@|%40)[^"'?/]{1,800})"""
    r"[^<>]{0,500}+>([^<>]{0,300})"
)
MAX_MENTIONS = 20


def text_at(value: Any, *keys: str) -> str | None:
    found = at(value, *keys)
    return found if isinstance(found, str) else None


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Pill(NamedTuple):
    user: str
    label: str


@dataclass(frozen=True)
class Content:
    text: str
    notice: bool
    pills: list[Pill]
    mentions: list[str]
    copies_mentions: bool  # a client may have taken them from the message that this one answers
    reply_to: str | None
    thread: str | None
    replaces: str | None


def read_content(content: Any) -> Content | None:
    """None for anything but text or a caption."""
    relation = at(content, "m.relates_to")
    kind = text_at(relation, "rel_type")
    target = text_at(relation, "event_id")
    reply_to = text_at(relation, "m.in_reply_to", "event_id")
    if kind == "m.replace":
        content = at(content, "m.new_content") if target else None
    text = text_at(content, "body")
    type = text_at(content, "msgtype")
    captioned = type in MEDIA_TYPES and text_at(content, "filename") not in (None, text)
    if text is None or not (type in TEXT_TYPES or captioned):
        return None
    copies_mentions = bool(reply_to) or kind == "m.replace"
    if reply_to:
        text = QUOTED_LINES.sub("", text)  # older clients quote the message that they answer
    if kind == "m.thread" and at(relation, "is_falling_back"):
        reply_to = None  # it is there only for clients without threads
    return Content(
        text=text.strip(),
        notice=type == "m.notice" or at(content, AUTOMATED) is True,
        pills=_pills(content),
        mentions=_users(at(content, "m.mentions", "user_ids")),
        copies_mentions=copies_mentions,
        reply_to=reply_to,
        thread=target if kind == "m.thread" else None,
        replaces=target if kind == "m.replace" else None,
    )


def _users(listed: Any) -> list[str]:
    return (
        [u for u in listed[:MAX_MENTIONS] if isinstance(u, str)] if isinstance(listed, list) else []
    )


def _pills(content: Any) -> list[Pill]:
    html = (text_at(content, "formatted_body") or "").rpartition("</mx-reply>")[2]
    found = PILL.findall(html)[:MAX_MENTIONS]
    return [Pill(unquote(user), unescape(label).strip()) for user, label in found]


def user_name(user: str) -> str:
    return user.removeprefix("@").partition(":")[0]


def membership_change(event: Any) -> Change | None:
    """What an event did to the user in its `state_key`."""
    if at(event, "type") != "m.room.member" or not text_at(event, "state_key"):
        return None
    before = at(event, "unsigned", "prev_content")
    after = at(event, "content")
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
