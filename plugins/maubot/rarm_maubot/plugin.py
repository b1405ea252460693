import asyncio
import re
from time import monotonic
from typing import Any
from urllib.parse import unquote

from aiohttp import ClientResponseError
from maubot import MessageEvent, Plugin
from maubot.handlers import command, event
from mautrix.api import Method, Path
from mautrix.types import EventType, MessageType, RedactionEvent, TextMessageEventContent
from mautrix.util.config import BaseProxyConfig, ConfigUpdateHelper

from .room import Room, Seen
from .text import is_off_record, own_words, without_call
from .visibility import seen_since

PAUSE_SECONDS = 30
MAX_CHARACTERS = 4000
WHOM_DEFAULT, WHOM_MOST = 4, 10
TEXT_TYPES = MessageType.TEXT, MessageType.NOTICE, MessageType.EMOTE


class Config(BaseProxyConfig):  # type: ignore[misc]
    def do_update(self, helper: ConfigUpdateHelper) -> None:
        for key in "url", "token", "timeout", "commands", "mention":
            helper.copy(key)


class Rarm(Plugin):  # type: ignore[misc]
    @classmethod
    def get_config_class(cls) -> type[Config]:
        return Config

    async def start(self) -> None:
        self.config.load_and_update()
        self._rooms: dict[str, Room] = {}
        self._in_order = asyncio.Lock()
        self._paused_until = 0.0
        self.client.add_event_middleware(EventType.ROOM_MESSAGE, self._middleware)

    async def stop(self) -> None:
        self.client.remove_event_middleware(EventType.ROOM_MESSAGE, self._middleware)

    @command.new(help="Show who the last few messages were for")  # type: ignore[untyped-decorator]
    @command.argument("which", required=False, pass_raw=True)  # type: ignore[untyped-decorator]
    async def whom(self, evt: MessageEvent, which: str | None) -> None:
        words = (which or "").split()
        count = next((int(word) for word in words if re.fullmatch(r"[1-9]\d?", word)), WHOM_DEFAULT)
        name = next((word for word in words if not word.isdecimal()), "")
        state = await self.client.api.request(Method.GET, Path.v3.rooms[evt.room_id].state)
        text = self._room(evt).whom(min(count, WHOM_MOST), name, evt.event_id, seen_since(state))
        content = TextMessageEventContent(msgtype=MessageType.NOTICE, body=text)
        content["m.mentions"] = {}
        await evt.reply(content)

    @event.on(EventType.ROOM_REDACTION)  # type: ignore[untyped-decorator]
    async def erase(self, evt: RedactionEvent) -> None:
        self._room(evt).erase(evt.redacts or evt.content.get("redacts"))

    async def _middleware(self, evt: MessageEvent) -> bool:
        """It never raises, as that would drop the event for every plugin."""
        try:
            await asyncio.wait_for(self._follow(evt), self.config["timeout"])
        except Exception as error:
            if isinstance(error, OSError | asyncio.TimeoutError) or _is_services_fault(error):
                self._paused_until = monotonic() + PAUSE_SECONDS
            self.log.warning("No verdict from the service: %s", str(error) or "it is too slow")
        return True

    async def _follow(self, evt: MessageEvent) -> None:
        content, room = evt.content, self._room(evt)
        if content.msgtype not in TEXT_TYPES:
            return
        text, edited = own_words(content.body, bool(content.get_reply_to())), content.get_edit()
        if edited and is_off_record(text):
            original = room.find(edited)
            if original and original["speaker"] == room.name(evt.sender):
                room.erase(edited)
        if edited or not text or is_off_record(text):
            return
        async with self._in_order:
            if monotonic() < self._paused_until:
                return
            verdict = await self._observe(self._message(evt, room, text))
            room.seen.append(Seen(evt.event_id, evt.timestamp, verdict))
        if _is_plain(content) and verdict["actionable"] and verdict["addressee"] == room.my_name:
            self._promote(content, room.my_name)

    def _message(self, evt: MessageEvent, room: Room, text: str) -> dict[str, Any]:
        content = evt.content
        listed = content.serialize().get("m.mentions", {}).get("user_ids", [])
        if content.get_reply_to():  # its mentions may be copied from the line that it answers
            listed = []
        html = (content.formatted_body or "").rpartition("</mx-reply>")[2]
        within = html.partition("</a>")[2] if html.startswith("<a ") else html  # only in passing
        called = [room.name(user) for user in listed[:10] if user not in unquote(within)]
        in_passing = content.get_thread_parent() and content.relates_to.is_falling_back
        if quoted := room.find(None if in_passing else content.get_reply_to()):
            called.append(quoted["speaker"])
        if _call(room.my_name).match(text):
            called.insert(0, room.my_name)
        return {
            "channel": f"{self.client.mxid}/{evt.room_id}",
            "speaker": room.name(evt.sender),
            "text": text[:MAX_CHARACTERS],
            "time": evt.timestamp / 1000,
            "mentions": called,
            "bot": room.my_name,
            "patience": 0.8 * self.config["timeout"] if _is_plain(content) else 0,
        }

    async def _observe(self, message: dict[str, Any]) -> dict[str, Any]:
        url, token = f"{self.config['url'].rstrip('/')}/v1/messages", self.config["token"]
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with self.http.post(url, json=message, headers=headers) as response:
            response.raise_for_status()
            verdict: dict[str, Any] = await response.json()
        return verdict

    def _promote(self, content: TextMessageEventContent, my_name: str) -> None:
        """maubot's commands need a "!", which only those on the list are given."""
        request = without_call(content.body, my_name)
        if request.partition(" ")[0].lower() in self.config["commands"]:
            content.body, content.format, content.formatted_body = f"!{request}", None, None
        elif self.config["mention"]:
            listed = content.serialize().get("m.mentions", {}).get("user_ids", [])
            if self.client.mxid not in listed:
                content.body = f"{my_name}: {request}"
                content["m.mentions"] = {"user_ids": [*listed, self.client.mxid]}

    def _room(self, evt: MessageEvent | RedactionEvent) -> Room:
        if evt.room_id not in self._rooms:
            self._rooms[evt.room_id] = Room(self.client.mxid)
        return self._rooms[evt.room_id]


def _is_plain(content: TextMessageEventContent) -> bool:
    return content.msgtype == MessageType.TEXT and not content.body.startswith("!")


def _call(name: str) -> re.Pattern[str]:
    return re.compile(rf"^@?{re.escape(name)}[:,]\s+", re.IGNORECASE)


def _is_services_fault(error: Exception) -> bool:
    return isinstance(error, ClientResponseError) and error.status not in (413, 422)
