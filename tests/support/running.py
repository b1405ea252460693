"""The real bot with the shipped weights, in the test's process or in its own."""

import asyncio
import json
import subprocess
import sys
from contextlib import asynccontextmanager, closing
from types import SimpleNamespace

from rarm.bot.app import Bot
from rarm.bot.config import read_config
from rarm.bot.operations.startup import load_tracker, prepare
from rarm.bot.store import Store
from rarm.bot.values import Place

from .records import stored_rows

PATIENCE = 40
COMMAND = [sys.executable, "-m", "rarm.bot"]
FAQ = """
[[entry]]
questions = ["how do I reset my password?"]
answer = "Use the reset link on the login page."

[[entry]]
questions = ["how do I change my username?"]
answer = "Open Settings, then Profile."

[[entry]]
questions = ["how do I delete my account?"]
answer = "Write to support, and they will remove it."
"""


def write_config(folder, *tables, faq=FAQ, responder=""):
    folder.mkdir(exist_ok=True)
    (folder / "faq.toml").write_text(faq, encoding="utf-8")
    path = folder / "bot.toml"
    path.write_text(
        "\n".join(['[responder]\nfaq = "faq.toml"', responder, *tables]), encoding="utf-8"
    )
    return path


def table(header, **keys):
    return "\n".join([header, *(f"{k} = {json.dumps(v, default=str)}" for k, v in keys.items())])


def irc_table(port, channel, **keys):
    defaults = {"name": "test", "host": "127.0.0.1", "tls": False, "send_seconds": 0}
    return table("[[irc]]", **{**defaults, "port": port, "channels": [channel], **keys})


async def until(condition, what=""):
    """The first true value of `condition()`."""
    for _ in range(PATIENCE * 50):
        if value := condition():
            return value
        await asyncio.sleep(0.02)
    raise AssertionError(f"it never happened: {what or condition}")


def stored(config):
    with closing(Store(read_config(config).store)) as store:
        return stored_rows(store)


def flat(record):
    """A record's post, verdict and decision, as one."""
    judged = vars(record.verdict) if record.verdict else dict.fromkeys(["addressee", "basis"])
    decision = record.decision
    decided = {"reason": decision.reason.name, "answer": "\n".join(decision.items) or None}
    return SimpleNamespace(**judged | vars(record.post), **decided, responder=decision.responder)


class RunningBot:
    def __init__(self, bot, tracker):
        self.bot, self.tracker, self.decided = bot, tracker, []
        bot.pipeline.listeners.append(lambda record: self.decided.append(flat(record)))
        self.task = asyncio.create_task(bot.run())

    async def decision(self, text):
        """The record of the next message with this text, once its answer, if any, is out."""
        record = await until(lambda: next((r for r in self.decided if r.text == text), None), text)
        self.decided.remove(record)
        await self.bot.settle()
        return record

    def members(self, channel, network=0):
        return list(self.bot.networks[network].members(Place(channel)).values())

    async def synced(self):
        """Matrix messages from before the first sync would count as history."""
        await until(lambda: self.bot.networks[-1]._timeline)

    async def hears(self, person, text):
        await person.say(text)
        return await self.decision(text)


@asynccontextmanager
async def running(config):
    with prepare(read_config(config)) as prepared:
        tracker = load_tracker(prepared.config.model)
        handle = RunningBot(Bot(prepared, tracker), tracker)
        try:
            yield handle
        finally:
            handle.bot.stop()
            await handle.task


def rarm_bot(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
