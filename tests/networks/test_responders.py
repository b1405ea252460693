"""Responders behind the running bot: a real chat endpoint, a real webhook, and a package's own."""

import asyncio
import re
import sys
from pathlib import Path

import pytest
from aiohttp import web

from support.running import irc_table, running, table, until, write_config
from support.servers import HOST, Server, free_port

pytestmark = pytest.mark.server
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class ChatServer(Server):
    def prepare(self):
        pass

    def start(self):
        command = [Path(sys.executable).with_name("transformers"), "serve", CHAT_MODEL]
        options = ["--host", HOST, "--port", str(self.port), "--dtype", "float32"]
        self.launch([*command, *options, "--log-level", "info"], "Uvicorn running", cwd=self.folder)


class Webhook:
    """Echoes each question, unless its text asks for a fault."""

    def __init__(self):
        self.port, self.asked, self.release = free_port(), [], asyncio.Event()

    async def handle(self, request):
        self.asked.append(question := await request.json())
        assert request.headers["Authorization"] == "Bearer sesame"
        match question["text"].split()[0]:
            case "slowly":
                await self.release.wait()
            case "break":
                return web.Response(status=500)
            case "garble":
                return web.Response(text="<html>")
            case "ramble":
                return web.json_response(
                    {"text": "On and on.\r\nQUIT on. " * 500, "generated": True}
                )
        return web.json_response({"text": f"You said: {question['text']}"})


@pytest.fixture
async def webhook():
    webhook, app = Webhook(), web.Application()
    app.router.add_post("/", webhook.handle)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, HOST, webhook.port).start()
    yield webhook
    webhook.release.set()
    await runner.cleanup()


@pytest.fixture
def configure(tmp_path, ngircd, channel, webhook):
    def configure(*tables, **keys):
        (tmp_path / "token").write_text("sesame")
        hook = {"kind": "webhook", "url": f"http://{HOST}:{webhook.port}/", "token_file": "token"}
        return write_config(
            tmp_path,
            table("[responders.hook]", **hook, **keys),
            irc_table(ngircd.port, channel),
            *tables,
        )

    return configure


async def test_a_real_language_model_answers_after_the_faq(tmp_path, ngircd, channel, alice):
    with ChatServer() as server:
        keys = {"kind": "openai", "url": f"http://{HOST}:{server.port}/v1", "model": CHAT_MODEL}
        llm = table("[responders.llm]", **keys, max_characters=60, timeout_seconds=120)
        config = write_config(
            tmp_path, f"{llm}\noptions.temperature = 0", irc_table(ngircd.port, channel)
        )
        async with running(config) as bot:
            await alice.expect(":rarm!", "JOIN")
            await bot.hears(alice, "rarm: how do I reset my password?")
            assert "reset link" in await alice.answer()
            record = await bot.hears(alice, "rarm: What is the capital of France?")
            answer = await alice.answer()
    assert (record.responder, answer[:5], "Paris" in answer, len(answer) <= 60) == (
        "llm",
        "[AI] ",
        True,
        True,
    )


async def test_a_responder_sees_only_the_askers_conversation(
    configure, webhook, alice, ngircd, enter
):
    bob, carol = await enter(ngircd.port, "bob"), await enter(ngircd.port, "carol")
    async with running(configure()) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(carol, "!optout")
        await bot.hears(carol, "rarm: tell me of dragons")
        await bot.hears(alice, "rarm: does the mobile app work offline?")
        await bot.hears(bob, "rarm: tell me of trains")
        await bot.hears(alice, "bob: lunch at noon?")
        await bot.hears(alice, "rarm: and the desktop app?")
    assert [question["speaker"] for question in webhook.asked] == ["alice", "bob", "alice"]
    assert webhook.asked[1]["conversation"] == []
    assert [(turn["from_bot"], turn["text"]) for turn in webhook.asked[2]["conversation"]] == [
        (False, "does the mobile app work offline?"),
        (True, "You said: does the mobile app work offline?"),
    ]


async def test_a_slow_responder_holds_up_nobody_else(configure, webhook, alice, ngircd, enter):
    bob = await enter(ngircd.port, "bob")
    async with running(configure(timeout_seconds=60)):
        await alice.expect(":rarm!", "JOIN")
        await alice.say("rarm: slowly now")
        await alice.say("rarm: second")
        await until(lambda: webhook.asked)
        await bob.say("rarm: quickly")
        assert await bob.answer() == "You said: quickly"
        webhook.release.set()
        assert [await alice.answer(), await alice.answer()] == [
            "You said: slowly now",
            "You said: second",
        ]


@pytest.mark.parametrize(
    ("fault", "logged"),
    [("slowly", "no answer in 1 s"), ("break", "status 500"), ("garble", "not JSON")],
)
async def test_a_failing_responder_is_passed_over(configure, alice, channel, caplog, fault, logged):
    order = table(f'[irc.channel."{channel}"]', responders=["hook", "faq"])
    async with running(configure(order, timeout_seconds=1)) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, f"rarm: {fault} please, how do I reset my password?")
        assert "1) how do I reset my password" in await alice.answer()
    assert logged in caplog.text
    assert "sesame" not in caplog.text


async def test_generated_text_is_marked_and_limited(configure, alice):
    async with running(configure()) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "rarm: ramble")
        answer = await alice.answer()
    assert (answer[:23], answer[-1], len(answer) <= 300) == ("[AI] On and on. QUIT on", "…", True)
    assert len(alice.heard_from("rarm")) == 1


async def test_the_manuals_own_responder_loads_through_its_entry_point(
    tmp_path, ngircd, channel, alice, monkeypatch
):
    page = (Path(__file__).parents[2] / "docs/responders.md").read_text("utf-8")
    (tmp_path / "dice.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    (info := tmp_path / "dice-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: dice\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[rarm.responders]\ndice = dice:Dice\n")
    monkeypatch.syspath_prepend(tmp_path)
    dice = '[responders.dice]\nkind = "dice"\noptions = { sides = 1 }'
    async with running(write_config(tmp_path, dice, irc_table(ngircd.port, channel))) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "rarm: roll a die")
        assert await alice.answer() == "It is a 1."
