"""Crashes, failing models, a failing database and floods, on ngIRCd."""

import asyncio
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from sqlalchemy import event

from rarm.bot.judging import backlog
from rarm.bot.store import database
from support.running import COMMAND, irc_table, running, stored, table, until, write_config

pytestmark = pytest.mark.server
QUESTION = "rarm: how do I reset my password?"
FORKER = Path(__file__).parents[1] / "support/forker.py"


@pytest.fixture
def config(tmp_path, ngircd, channel):
    unlimited = table(
        "[bot]", answers_per_minute=100_000, max_exchanges=100_000, stale_seconds=3600
    )
    return write_config(tmp_path, unlimited, irc_table(ngircd.port, channel))


async def test_twenty_kills_lose_nothing_stored_and_repeat_no_answer(config, alice, tmp_path):
    """Each question comes from a new nick, so that its answer can be told from the others."""
    draw, asked, kept = Random(0), [], []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, FORKER, "--config", config], **pipes) as forker:
        for _ in range(20):
            print("start", file=forker.stdin, flush=True)
            await alice.expect(":rarm!", "JOIN")
            deadline = time.monotonic() + draw.uniform(0.05, 0.9)
            while time.monotonic() < deadline:
                asked.append(nick := f"asker{len(asked)}")
                alice.send(f"NICK {nick}")
                await alice.say(QUESTION)
                await asyncio.sleep(0.04)
            print("kill", file=forker.stdin, flush=True)
            await alice.expect(":rarm!", "QUIT")
            assert forker.stdout.readline() == "killed\n"
            rows = [(row["line"], row["speaker"], row["text"]) for row in stored(config)]
            assert rows[: len(kept)] == kept
            kept = rows
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "that is all")

    rows = stored(config)
    askers = [row["speaker"] for row in rows if row["text"] == QUESTION]
    answered = Counter(line.partition(":")[0] for line in alice.heard_from("rarm"))
    assert askers == [nick for nick in asked if nick in askers]  # once each, and in order
    assert len(answered) > 20
    assert set(answered.values()) == {1}
    assert set(answered) <= set(askers)
    assert all(row["decision"] for row in rows)
    with closing(sqlite3.connect(tmp_path / "rarm.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


async def test_sigterm_sends_the_waiting_answers_and_exits_0(tmp_path, ngircd, channel, alice):
    config = write_config(tmp_path, irc_table(ngircd.port, channel, send_seconds=0.5))
    process = await asyncio.create_subprocess_exec(*COMMAND, "--config", config)
    try:
        await until(lambda: any(line.startswith(":rarm!") for line in alice.transcript))
        for number in range(9):
            await alice.say(QUESTION + "?" * number)
        await until(lambda: len(stored(config)) > 9)
    finally:
        process.send_signal(signal.SIGTERM)
        assert await process.wait() == 0
    await alice.expect(":rarm!", "QUIT")
    assert len(alice.heard_from("rarm")) == 9
    assert Counter(row["decision"] for row in stored(config)) == {"named": 9, "own": 9}


async def test_a_failing_model_or_responder_costs_one_answer(bot, alice, monkeypatch):
    def poisoned(work):
        def fail_on_poison(texts, *more):
            if any("poison" in text for text in texts):
                raise RuntimeError("a fault in the encoder")
            return work(texts, *more)

        return fail_on_poison

    for owner, name in (bot.tracker, "_embed_lines"), (bot.tracker.encoder, "embed"):
        monkeypatch.setattr(owner, name, poisoned(getattr(owner, name)))
    for text in "poison", "rarm: poison", QUESTION:
        await alice.say(text)
    assert (await bot.decision("poison")).reason == "unjudged"
    assert (await bot.decision("rarm: poison")).reason == "unknown"
    assert "I don't know" in await alice.answer()
    assert "reset link" in await alice.answer()
    assert (await bot.hears(alice, "thanks, and how do I change my username?")).reason == "inferred"


async def test_a_locked_database_is_reported_and_waited_for(
    config, alice, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.2)
    async with running(config):
        await alice.expect(":rarm!", "JOIN")
        with closing(sqlite3.connect(tmp_path / "rarm.db")) as other:
            other.execute("BEGIN EXCLUSIVE")
            await alice.say(QUESTION)
            await until(lambda: "Cannot use the database: database is locked" in caplog.text)
            assert alice.heard_from("rarm") == []
        assert "reset link" in await alice.answer()


async def test_a_full_database_is_reported_and_waited_for(bot, alice, config, caplog):
    limit = {"pages": 1}  # SQLite takes this as "no more than now"

    @event.listens_for(bot.bot.store.engine, "checkout")
    def apply_limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {limit['pages']}")

    lines = [f"{number} {'filler ' * 50}end" for number in range(30)]
    for text in lines:
        await alice.say(text)
    await until(lambda: "database or disk is full" in caplog.text)
    limit["pages"] = 1_000_000
    await bot.hears(alice, QUESTION)
    assert "reset link" in await alice.answer()
    assert [row["text"] for row in stored(config)][:30] == lines


async def test_a_flood_is_stored_and_explicit_addresses_are_answered(
    bot, alice, config, ngircd, enter, monkeypatch
):
    """The limits are lowered, so that one burst is a flood however fast the machine is."""
    monkeypatch.setattr(backlog, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(backlog, "FETCHED_IN_A_FLOOD", 50)
    for module in "backlog", "live":
        monkeypatch.setattr(f"rarm.bot.judging.{module}.JUDGED_AT_ONCE", 10)
    monkeypatch.setattr("rarm.bot.networks.irc.network.MAX_UNSTORED", 300)
    flooder, draw, held = await enter(ngircd.port, "flooder"), Random(0), []
    for burst in range(30):
        for _ in range(100):
            await flooder.say(" ".join(f"word{draw.randrange(10**6)}" for _ in range(14)))
        if burst == 20:
            await alice.say(QUESTION)
        await asyncio.sleep(0.1)
        held.append(len(bot.bot.networks[0]._unstored))
    assert "reset link" in await alice.answer()
    await bot.hears(flooder, "done")
    decisions = Counter(row["decision"] for row in stored(config))
    assert decisions.total() == 3003
    assert decisions["unjudged"] > 0
    assert max(held) < 1500


async def test_retention_runs_as_a_scheduled_job(config, alice):
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "soon forgotten")
    config.write_text(config.read_text() + "\n" + table("[store]", retention_days=1e-9))
    assert len(stored(config)) == 1
    async with running(config):
        await until(lambda: not stored(config))
