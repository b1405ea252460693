"""Runs the real bot beside a scripted crowd, and shows each verdict as it is stored."""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from rich.console import Console
from rich.text import Text

from rarm.chat.text import decode

from ..app import Bot
from ..config import Config
from ..networks.irc.server import HOST, local_server
from ..operations.startup import load_tracker, prepare
from ..policy.reasons import Reason
from ..store import Record
from ..values import ME, Place
from .crowd import Crowd
from .script import SCRIPT

CHANNEL = "#demo"
YOU = "you"
READING_SECONDS = 1.5
TIMEOUT_SECONDS = 60
SILENT_BY_VERDICT = Reason.for_other, Reason.for_room, Reason.noise


def play(encoder: Path | None) -> None:
    logging.getLogger("rarm.bot").setLevel(logging.WARNING)
    with TemporaryDirectory() as folder, local_server(0) as port:
        network = {"name": "demo", "host": HOST, "port": port, "tls": False, "send_seconds": 0}
        settings = {"irc": [network | {"channels": [CHANNEL]}]}
        config = Config.model_validate(settings, context={"folder": Path(folder)})
        with prepare(config) as prepared, suppress(KeyboardInterrupt):
            tracker = load_tracker(config.model.model_copy(update={"encoder": encoder}))
            asyncio.run(Demo(Bot(prepared, tracker), Crowd(port, CHANNEL)).run())


class Demo:
    def __init__(self, bot: Bot, crowd: Crowd) -> None:
        self.bot = bot
        self.crowd = crowd
        self.console = Console(highlight=False, soft_wrap=True)
        self.interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._decided: asyncio.Queue[Record] = asyncio.Queue()
        self._typed: asyncio.Queue[bytes] = asyncio.Queue()
        bot.pipeline.listeners.append(self._show)

    async def run(self) -> None:
        running = asyncio.create_task(self.bot.run())
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                for nick in dict.fromkeys([*(speaker for speaker, _ in SCRIPT), YOU]):
                    await self.crowd.enter(nick)
                while YOU not in self.bot.networks[0].members(Place(CHANNEL)):
                    await asyncio.sleep(0.05)
            self.console.print(f"{CHANNEL} on {HOST}:{self.crowd.port}. The bot is rarm.\n")
            for nick, text in SCRIPT:
                await self._say(nick, text)
                await asyncio.sleep(READING_SECONDS if self.interactive else 0)
            if self.interactive:
                await self._take_turns()
        finally:
            self.bot.stop()
            await running
            self.crowd.leave()

    async def _say(self, nick: str, text: str) -> None:
        """Say a line, and wait until the bot has dealt with it."""
        async with asyncio.timeout(TIMEOUT_SECONDS):
            for _ in range(self.crowd.say(nick, text)):
                while (await self._decided.get()).post.speaker != nick:
                    pass
            await self.bot.settle()

    async def _take_turns(self) -> None:
        self.console.print(
            "\nYour turn. Try 'rarm: how do you work?', then a follow-up. Ctrl-D ends.\n"
        )
        Thread(target=self._read_keyboard, args=[asyncio.get_running_loop()], daemon=True).start()
        # A line that is off the record gets no verdict, so none is waited for.
        while line := await self._typed.get():
            self.crowd.say(YOU, decode(line))

    def _read_keyboard(self, loop: asyncio.AbstractEventLoop) -> None:
        """In a thread, as on macOS the event loop cannot watch /dev/tty."""
        # Unbuffered, since a daemon thread that holds stdin's lock would break the exit.
        with suppress(RuntimeError):  # the loop has closed
            while line := os.read(sys.stdin.fileno(), 4096):
                loop.call_soon_threadsafe(self._typed.put_nowait, line)
            loop.call_soon_threadsafe(self._typed.put_nowait, b"")

    def _show(self, record: Record) -> None:
        self._decided.put_nowait(record)
        post = record.post
        judged = record.verdict
        decision = record.decision
        said = f"<{post.speaker}>".rjust(6) + f" {post.text}"
        if post.person == ME or post.is_command or not judged or not decision:
            self.console.print(Text(said, "green" if post.person == ME else ""))
            return
        verdict = f"→ {judged.addressee or 'nobody'} ({judged.basis}, {judged.confidence:.0%})"
        plain = decision.items or decision.reason in SILENT_BY_VERDICT
        remark = "" if plain else f" {decision.reason.value}"
        style = "bold cyan" if judged.addressee_person == ME else "dim"
        self.console.print(Text.assemble(f"{said:<54} ", (verdict + remark, style)))
