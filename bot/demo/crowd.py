"""The demo's people: each is a real client of the demo's IRC server."""

import asyncio

from irc.client_aio import AioConnection, AioReactor

from ..networks.irc.server import HOST
from ..networks.irc.text import pack

MAX_BYTES = 400


class Crowd:
    def __init__(self, port: int, channel: str) -> None:
        self.port = port
        self.channel = channel
        self._people: dict[str, AioConnection] = {}

    async def enter(self, nick: str) -> None:
        reactor = AioReactor()
        joined = asyncio.Event()
        reactor.add_global_handler("welcome", lambda connection, _: connection.join(self.channel))
        reactor.add_global_handler("endofnames", lambda *_: joined.set())
        self._people[nick] = await reactor.server().connect(HOST, self.port, nick)
        await joined.wait()

    def say(self, nick: str, text: str) -> int:
        """Returns the number of lines that it took."""
        lines = pack([text], MAX_BYTES)
        for line in lines:
            self._people[nick].privmsg(self.channel, line)
        return len(lines)

    def leave(self) -> None:
        for connection in self._people.values():
            connection.disconnect()
