"""An IRC server that plays a script, for what the real test servers cannot be made to do."""

import asyncio
from contextlib import suppress

from .servers import HOST

WELCOME = [":irc.test 001 rarm :Welcome", ":irc.test 376 rarm :End of MOTD"]
USUAL = {
    "USER": WELCOME,
    "PING": [":irc.test PONG irc.test :rarm"],
    "ISON": [":irc.test 303 rarm :rarm"],
}


class ScriptedIrc:
    """A script maps the start of a client's line to its answers, or to a function that gives them.

    Each connection gets the next script, and the last one repeats.
    """

    def __init__(self, *scripts):
        self._scripts, self._writers, self.received = scripts, [], []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, HOST, 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for writer in self._writers:
            writer.close()

    def send(self, *lines):
        self._writers[-1].write("".join(f"{line}\r\n" for line in lines).encode())

    def messages(self):
        return [line for line in self.received if "PRIVMSG" in line]

    async def _serve(self, reader, writer):
        script = USUAL | self._scripts[min(len(self._writers), len(self._scripts) - 1)]
        self._writers.append(writer)
        with suppress(OSError):
            while data := await reader.readline():
                self.received.append(line := data.decode().rstrip("\r\n"))
                answers = next((script[start] for start in script if line.startswith(start)), [])
                self.send(*(answers(line) if callable(answers) else answers))
