"""The `irc` package's small server, on loopback, for the first run and the demo."""

import logging
import select
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Thread

from irc.server import IRCClient, IRCServer

from rarm.chat.errors import RarmError
from rarm.chat.text import decode

logger = logging.getLogger(__name__)

HOST = "127.0.0.1"


class _Client(IRCClient):  # type: ignore[misc]
    def _handle_one(self) -> None:
        """The original polls without a pause, and so takes a whole core."""
        if not self.send_queue:
            select.select([self.request], [], [], 0.02)
        try:
            super()._handle_one()
        except OSError:
            raise self.Disconnect from None

    def _handle_incoming(self) -> None:
        """The original drops a client for one byte that is not UTF-8."""
        if not (data := self.request.recv(4096)):
            raise self.Disconnect
        self.buffer.feed(data)
        for line in self.buffer:
            self._handle_line(decode(line))

    def handle_cap(self, _: str) -> None:
        """Unknown commands draw an error line, and most clients open with this one."""

    handle_who = handle_cap

    def handle_mode(self, params: str) -> str | None:
        """Its channels have no modes."""
        if params not in self.channels:
            return None
        return f":{self.server.servername} 324 {self.nick} {params} +"


@contextmanager
def local_server(port: int, channels: Sequence[str] = ()) -> Iterator[int]:
    """Serve on `port`, or with 0 on a free one. Yields the port."""
    try:
        server = IRCServer((HOST, port), _Client)
    except OSError as error:
        raise RarmError(
            f"port: cannot listen on {port} ({error.strerror}): choose another"
        ) from None
    with server:
        Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        port = server.server_address[1]
        if channels:
            logger.info(
                "Started an IRC server for this machine only. To join, type in any IRC client: "
                "/connect %s %d (without TLS), then /join %s",
                HOST,
                port,
                channels[0],
            )
        try:
            yield port
        finally:
            server.shutdown()
