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

from rarm.model.text import decode

from ..app import Bot, load_tracker
from ..config import Config
from ..gate import Reason
from ..irc.server import HOST, local_server
from ..network import ME, Place
from ..startup import prepare
from ..store.tables import Record
from .crowd import Crowd
from .script import SCRIPT

CHANNEL, YOU = "#demo", "you"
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
        self.bot, self.crowd = bot, crowd
        self.console = Console(highlight=False, soft_wrap=True)
        self.interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._decided: asyncio.Queue[Record] = asyncio.Queue()
        self._typed: asyncio.Queue[str | None] = asyncio.Queue()
        bot.answering.listeners.append(self._show)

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
                await asyncio.sleep(READING_SECONDS * self.interactive)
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
                while (await self._decided.get()).speaker != nick:
                    pass
            await self.bot.settle()

    async def _take_turns(self) -> None:
        self.console.print(
            "\nYour turn. Try 'rarm: how do you work?', then a follow-up. Ctrl-D ends.\n"
        )
        Thread(target=self._read_keyboard, args=[asyncio.get_running_loop()], daemon=True).start()
        while (text := await self._typed.get()) is not None:
            self.crowd.say(YOU, text)  # a line that is off the record gets no verdict to wait for

    def _read_keyboard(self, loop: asyncio.AbstractEventLoop) -> None:
        # Unbuffered, since a daemon thread that holds stdin's lock would break the exit.
        with suppress(RuntimeError):  # the loop has closed
            while typed := os.read(sys.stdin.fileno(), 4096):
                loop.call_soon_threadsafe(self._typed.put_nowait, decode(typed))
            loop.call_soon_threadsafe(self._typed.put_nowait, None)

    def _show(self, record: Record) -> None:
        self._decided.put_nowait(record)
        said = f"{f'<{record.speaker}>':>6} {record.text}"
        if record.person == ME or record.aside:
            self.console.print(Text(said, "green" if record.person == ME else ""))
            return
        verdict = f"→ {record.addressee or 'nobody'} ({record.basis}, {record.confidence or 0:.0%})"
        reason = Reason[record.reason or "unjudged"]
        remark = "" if record.answer or reason in SILENT_BY_VERDICT else f" {reason.value}"
        style = "bold cyan" if record.addressee_person == ME else "dim"
        self.console.print(Text.assemble(f"{said:<54} ", (verdict + remark, style)))
