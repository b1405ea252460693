"""A person on a real IRC server, as plain as a socket."""

import asyncio
from contextlib import suppress

from .running import PATIENCE
from .servers import HOST


class IrcPerson:
    def __init__(self, nick, channel, user="person"):
        self.nick, self.channel = nick, channel
        self.user = user
        self.transcript = []
        self._unread = asyncio.Queue()

    async def connect(self, port, *first_lines, tls=None):
        reader, self._writer = await asyncio.open_connection(HOST, port, ssl=tls)
        self._reading = asyncio.create_task(self._read(reader))
        for line in *first_lines, f"NICK {self.nick}", f"USER {self.user} 0 * :person":
            self.send(line)
        await self.expect(" 001 ")
        if self.channel:
            await self.join()
        return self

    async def join(self):
        self.send(f"JOIN {self.channel}")
        await self.expect(" 366 ")

    def send(self, line):
        self._writer.write((line if isinstance(line, bytes) else line.encode()) + b"\r\n")

    async def say(self, text):
        self.send(f"PRIVMSG {self.channel} :{text}")

    async def expect(self, *parts):
        """The next line from the server that holds all the parts."""
        try:
            async with asyncio.timeout(PATIENCE):
                while True:
                    line = await self._unread.get()
                    if all(part in line for part in parts):
                        return line
        except TimeoutError:
            raise AssertionError(f"{self.nick} never got {parts}: {self.transcript[-8:]}") from None

    async def answer(self, bot="rarm"):
        """The bot's next line for this person."""
        line = await self.expect(f":{bot}!", f"PRIVMSG {self.channel} :{self.nick}: ")
        return line.partition(f":{self.nick}: ")[2]

    async def register(self, password):
        self.send(f"PRIVMSG NickServ :REGISTER {password}")
        await self.expect("NickServ", "registered")

    async def quit(self):
        self.send("QUIT")
        await self.expect("ERROR")

    def heard_from(self, nick="rarm"):
        spoken = (line for line in self.transcript if line.startswith(f":{nick}!"))
        return [line.split(" :", 1)[1] for line in spoken if " PRIVMSG " in line]

    async def close(self):
        if not self._reading.done():
            self.send("QUIT")  # and wait, so that the nick is free for the next test
            await asyncio.wait([self._reading], timeout=5)
        self._reading.cancel()
        self._writer.close()

    async def _read(self, reader):
        with suppress(OSError):
            while data := await reader.readline():
                line = data.decode(errors="replace").rstrip("\r\n")
                if line.startswith("PING"):
                    self.send(line.replace("PING", "PONG", 1))
                self.transcript.append(line)
                self._unread.put_nowait(line)
