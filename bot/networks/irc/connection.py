"""The `irc` package's asyncio connection, made safe to leave running."""

import asyncio
import logging
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from irc.client_aio import AioConnection, AioReactor
from irc.connection import AioFactory

logger = logging.getLogger(__name__)

MAX_LINE_BYTES = 16384


@dataclass(frozen=True)
class Line:
    """A line from the server. `command` is in lower case, and numerics have their names."""

    command: str
    params: list[str]
    nick: str = ""
    tags: dict[str, str | None] = field(default_factory=dict)
    host: str = ""  # the sender's user@host
    numeric: int | None = None


class Connection(AioConnection):  # type: ignore[misc]
    """Hands each line to `on_line`. No line and no failing handler can drop the connection."""

    def __init__(self, on_line: Callable[[Line], None], fallback_encoding: str) -> None:
        # Capabilities must be asked for before the library sends NICK and USER.
        super().__init__(AioReactor(on_connect=lambda *_: self.send_raw("CAP LS 302")))
        self.on_line = on_line
        self.fallback_encoding = fallback_encoding
        self.closed = asyncio.Event()
        self._partial = b""

    async def open(
        self, address: tuple[str, int], tls: ssl.SSLContext | None, nick: str, **login: str | None
    ) -> None:
        await self.connect(*address, nick, connect_factory=AioFactory(ssl=tls), **login)

    def process_data(self, data: bytes) -> None:
        *lines, partial = (self._partial + data).split(b"\n")
        self._partial = partial[:MAX_LINE_BYTES]
        for line in filter(bytes.strip, lines):
            try:
                self._process_line(self._decode(line[:MAX_LINE_BYTES].rstrip(b"\r")))
            except Exception as error:
                logger.warning(
                    "Skipped a line from the server that caused %s", type(error).__name__
                )

    def send_raw(self, line: str) -> None:
        """Unlike the library's, this logs nothing, since lines can hold passwords."""
        if any(character in line for character in "\r\n\0"):
            raise ValueError("a line break in an IRC line")
        if not self.transport.is_closing():
            self.transport.write(line.encode() + b"\r\n")

    def disconnect(self, message: str = "") -> None:
        super().disconnect(message)
        self.closed.set()

    def _decode(self, line: bytes) -> str:
        try:
            return line.decode()
        except UnicodeDecodeError:
            # Only the message is in the sender's encoding. The channel's name is still UTF-8.
            cut = line.find(b" :", line.find(b" ") + 1) + 1
            head = line[:cut]
            text = line[cut:]
            return head.decode(errors="replace") + text.decode(self.fallback_encoding, "replace")

    def _handle_other(self, arguments: list[str], command: Any, source: Any, tags: Any) -> None:
        """The library's handlers unquote CTCP into line breaks, and fail on a bare QUIT."""
        values = {tag["key"]: tag["value"] for tag in tags or ()}
        if command == "ping" and arguments:
            self.send_raw(f"PONG :{arguments[-1]}")
        nick, _, host = str(source or "").partition("!")
        numeric = int(command) if command.code.isdecimal() else None
        self.on_line(Line(str(command), arguments, nick, values, host, numeric))

    _handle_message = _handle_other
