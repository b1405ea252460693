"""A person on a real homeserver, with a client that can encrypt."""

import asyncio
from itertools import count

from nio import AsyncClient, AsyncClientConfig, RoomPreset

from rarm.bot.networks.matrix.errors import checked
from rarm.chat.logs.matrix_events import AUTOMATED

from .running import PATIENCE, table

NUMBERS = count()
PASSWORD = "correct horse"
ENCRYPTION = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}


def matrix_table(folder, server, account, rooms, **keys):
    (folder / "password").write_text(PASSWORD)
    login = {} if "token_file" in keys else {"password_file": "password"}
    defaults = {"name": "home", "homeserver": server.url, "user_id": account.user_id, **login}
    return table("[[matrix]]", **{**defaults, "rooms": rooms, **keys})


class MatrixPerson:
    """`room` is where the person speaks and listens."""

    def __init__(self, url, folder):
        config = AsyncClientConfig(max_timeouts=3)
        self.client = AsyncClient(url, store_path=str(folder), config=config)
        self.room, self.events, self.said, self._answered = None, [], set(), set()

    async def register(self, name):
        checked(await self.client.register(f"user{next(NUMBERS)}", PASSWORD))
        checked(await self.client.set_displayname(name))
        self.user_id = self.client.user_id
        await self.sync()
        return self

    async def fresh_token(self):
        client = AsyncClient(self.client.homeserver, self.user_id)
        token = checked(await client.login(PASSWORD)).access_token
        await client.close()
        return token

    async def create_room(self, encrypted=False, public=True, **options):
        """Returns the alias of a public room, or else the id."""
        name = f"help{next(NUMBERS)}" if public else None
        preset = RoomPreset.public_chat if public else RoomPreset.private_chat
        state = [ENCRYPTION] if encrypted else []
        created = self.client.room_create(alias=name, preset=preset, initial_state=state, **options)
        self.room = checked(await created).room_id
        return f"#{name}:localhost" if public else self.room

    async def join(self, room):
        self.room = checked(await self.client.join(room)).room_id

    async def sync(self, timeout=0):
        client = self.client
        response = checked(await client.sync(timeout, {"room": {"timeline": {"limit": 200}}}))
        for room in response.rooms.join.values():
            self.events += room.timeline.events
        if client.should_upload_keys:
            await client.keys_upload()
        if client.should_query_keys:
            await client.keys_query()

    async def wait_for(self, condition):
        async with asyncio.timeout(PATIENCE):
            await self.sync()
            while not (found := condition()):
                await self.sync(500)
            return found

    async def see_join(self, other):
        await self.wait_for(
            lambda: (
                (user := self.client.rooms[self.room].users.get(other.user_id)) and not user.invited
            )
        )

    async def say(self, text, kind="m.room.message", **content):
        await self.sync()
        content = {"msgtype": "m.text", "body": text, **content}
        sent = self.client.room_send(self.room, kind, content, ignore_unverified_devices=True)
        self.said.add(event_id := checked(await sent).event_id)
        return event_id

    def replies(self):
        """The notices that answer this person's messages."""
        notices = (e for e in self.events if _is_a_bots(e.source["content"]))
        return [event for event in notices if _replied_to(event) in self.said]

    async def next_reply(self):
        def unread():
            return next((e for e in self.replies() if e.event_id not in self._answered), None)

        event = await self.wait_for(unread)
        self._answered.add(event.event_id)
        return event

    async def answer(self):
        return (await self.next_reply()).body


def _is_a_bots(content):
    return content.get("msgtype") == "m.notice" or AUTOMATED in content


def _replied_to(event):
    return event.source["content"].get("m.relates_to", {}).get("m.in_reply_to", {}).get("event_id")
