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


def at(value: Any, *keys: str) -> Any:
    """What nested JSON objects hold under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str | None:
    found = at(value, *keys)
    return found if isinstance(found, str) else None


def strings_at(value: Any, *keys: str) -> list[str]:
    found = at(value, *keys)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def user_name(user: str) -> str:
    return user.removeprefix("@").partition(":")[0]


class RoomEvent:
    """An event's JSON, read once. A field that is missing or of the wrong type is left empty."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.id = text_at(source, "event_id") or ""
        self.type = text_at(source, "type")
        self.sender = text_at(source, "sender") or ""
        self.state_key = text_at(source, "state_key")
        self.content = at(source, "content")
        self.prev_content = at(source, "unsigned", "prev_content")
        stamp = at(source, "origin_server_ts")
        self.milliseconds = stamp if isinstance(stamp, int) else 0  # by the server's clock

    @property
    def message(self) -> "Content | None":
        return read_content(self.content) if self.type == "m.room.message" else None

    @property
    def redacts(self) -> str | None:
        """The id of the event that this one erases. Room version 11 moved it into the content."""
        if self.type != "m.room.redaction":
            return None
        return text_at(self.source, "redacts") or text_at(self.content, "redacts")

    @property
    def membership_change(self) -> Change | None:
        """What it did to the user in its `state_key`."""
        if self.type != "m.room.member" or not self.state_key:
            return None
        match text_at(self.prev_content, "membership"), text_at(self.content, "membership"):
            case "join", "join":
                renamed = at(self.prev_content, "displayname") != at(self.content, "displayname")
                return "rename" if renamed else None
            case _, "join":
                return "join"
            case _, "ban":
                return "ban"
            case "ban", "leave":
                return "unban"
            case "join" | None, "leave":
                return "leave" if self.state_key == self.sender else "kick"
        return None


class Pill(NamedTuple):
    user: str
    label: str


@dataclass(frozen=True)
class Content:
    """What a message says, and whom and what it refers to."""

    text: str
    notice: bool
    pills: list[Pill]
    mentions: list[str]
    copies_mentions: bool  # a client may have taken them from the message that this one answers
    reply_to: str | None
    thread: str | None
    replaces: str | None

    @property
    def marked(self) -> list[str]:
        """The users in its pills and then in its `m.mentions`, each once."""
        return list(dict.fromkeys([*(pill.user for pill in self.pills), *self.mentions]))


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
        mentions=strings_at(content, "m.mentions", "user_ids")[:MAX_MENTIONS],
        copies_mentions=copies_mentions,
        reply_to=reply_to,
        thread=target if kind == "m.thread" else None,
        replaces=target if kind == "m.replace" else None,
    )


def _pills(content: Any) -> list[Pill]:
    html = (text_at(content, "formatted_body") or "").rpartition("</mx-reply>")[2]
    found = PILL.findall(html)[:MAX_MENTIONS]
    return [Pill(unquote(user), unescape(label).strip()) for user, label in found]
