"""Erased means gone: from what the bot says, from its exports and from its files."""

import shutil
import sqlite3
from contextlib import AsyncExitStack, closing
from random import Random

import pytest
from sqlalchemy import event

from rarm.bot.networks.events import Redacted
from rarm.bot.responders import Answer
from rarm.bot.store.scrubbing import Files
from rarm.bot.values import ME, Place
from support.offline import offline
from support.records import edited, heard, stored_rows
from support.running import table

PARROT = table("[responders.parrot]", kind="webhook", url="http://127.0.0.1:1")


class Parrot:
    """Repeats all that it is shown."""

    async def answer(self, question):
        return Answer(" ".join([*(turn.text for turn in question.conversation), question.text]))


def parroting(folder, tracker):
    settings = table("[bot]", responders=["parrot"], answers_per_minute=999, max_exchanges=999)
    return offline(folder, tracker, settings, PARROT, responders={"parrot": Parrot()})


def in_files(folder):
    return b"".join(path.read_bytes() for path in folder.glob("*.db*"))


ERASURES = {
    "forget": lambda line: heard("!forget", line.speaker),
    "redaction": lambda line: Redacted(line.place, line.event_id),
    "edit": lambda line: edited(line, "something else"),
}


@pytest.mark.parametrize("erase", ERASURES.values(), ids=ERASURES)
async def test_output_that_waits_to_be_sent_is_taken_back(tmp_path, tracker, erase):
    async with parroting(tmp_path, tracker) as bot:
        bot.network.blocked = True
        line = await bot.receive("rarm: secret")
        await bot.says("rarm: and then?")
        await bot.says("!whom", "bob")
        await bot.says("rarm: unrelated", "amy")
        assert len(bot.network.waiting) == 4
        await bot.bot.receive("net", [erase(line)], None)
        bot.network.blocked = False
        await bot.settle()
        assert "unrelated" in bot.answers()
        assert "secret" not in repr([bot.answers(), stored_rows(bot.store)])


async def test_an_answer_counts_as_given_only_once_it_is_sent(tmp_path, tracker):
    async with parroting(tmp_path, tracker) as bot:
        await bot.says("rarm: first")
        bot.network.blocked = True
        await bot.says("rarm: second")
    async with parroting(tmp_path, tracker) as bot:
        await bot.settle()
        assert bot.answers() == []
        assert [row["decision"] for row in stored_rows(bot.store)] == ["named", "own", "unsent"]


async def test_on_a_full_disk_the_bot_tells_the_truth_and_finishes_later(tmp_path, tracker):
    def full(cursor, statement, *_):
        if statement == "VACUUM":
            raise sqlite3.OperationalError("database or disk is full")

    async with offline(tmp_path, tracker) as bot:
        await bot.says("my secret")
        event.listen(bot.store.engine, "do_execute", full)
        assert "cannot yet clear" in (await bot.says("!forget")).answer
        event.remove(bot.store.engine, "do_execute", full)
        assert await bot.bot.jobs.eraser.finish() is Files.clean
        assert b"secret" not in in_files(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
async def test_whatever_happens_no_erased_text_stays_in_the_files(tmp_path, tracker, seed):
    draw, kept, erased = Random(seed), {}, set()  # the lines, by the word that only they hold
    async with AsyncExitStack() as running:
        bot = await running.enter_async_context(parroting(tmp_path, tracker))
        for step in range(150):
            who, word = draw.choice(["alice", "bob", "amy"]), f"w{step}x{seed}q"
            place = draw.choice([Place("#help"), Place("#help"), Place(f"!{who}", private=True)])
            [action] = draw.choices(
                ["say", "ask", "command", "edit", "redact", "forget", "restart", "settle"],
                [8, 6, 4, 2, 2, 0.5, 0.5, 6],
            )
            if action in ("say", "ask"):
                call = {"called_person": ME, "called_name": "rarm"} if action == "ask" else {}
                text = f"{word} {'and so on ' * draw.randrange(20)}"
                kept[word] = await bot.receive(text, who, place=place, **call)
            elif action == "command":
                await bot.receive(draw.choice(["!whom 10", "!why"]), who, place=place)
            elif action in ("edit", "redact") and kept:
                line = kept.pop(old := draw.choice(sorted(kept)))
                erased.add(old)
                change = Redacted(line.place, line.event_id)
                if action == "edit":
                    change, kept[word] = edited(line, word), line
                await bot.bot.receive("net", [change], None)
            elif action == "forget":
                await bot.receive("!forget", who, place=place)
                erased |= {word for word, line in kept.items() if line.person == who}
                kept = {word: line for word, line in kept.items() if word not in erased}
            elif action == "restart":
                await bot.bot.settle()  # but the echo of its answers is lost
                await running.aclose()
                bot = await running.enter_async_context(parroting(tmp_path, tracker))
            elif action == "settle":
                bot.network.blocked = draw.random() < 0.3
                await (bot.settle() if draw.random() < 0.7 else bot.bot.settle())
            exported = repr(stored_rows(bot.store))
            assert not [word for word in erased if word in exported]
        bot.network.blocked = False
        await bot.settle()
        assert await bot.bot.jobs.eraser.finish() is Files.clean
        files = in_files(tmp_path)
    assert len(erased) > 10
    assert {word for word in [*kept, *erased] if word.encode() in files} == set(kept)


@pytest.mark.parametrize("name", ["rarm.db", "rarm.db-wal", "rarm.db-shm"])
async def test_with_a_file_deleted_no_choice_is_confirmed(tmp_path, tracker, name):
    async with offline(tmp_path, tracker) as bot:
        assert bot.store.file_fault() is None
        (tmp_path / name).unlink()
        assert f"{name} was deleted" in bot.store.file_fault()
        assert "may not last" in (await bot.says("!optout")).answer
        assert "may not last" in (await bot.says("!learn a? = b", "bob", moderator=True)).answer


async def test_lines_outlast_a_deleted_log(tmp_path, tracker):
    async with offline(tmp_path, tracker) as bot:
        await bot.says("before")
        (tmp_path / "rarm.db-wal").unlink()
        await bot.says("after")
        shutil.copy(tmp_path / "rarm.db", tmp_path / "killed.db")
    with closing(sqlite3.connect(tmp_path / "killed.db")) as killed:
        texts = killed.execute("SELECT text FROM messages ORDER BY id").fetchall()
    assert texts == [("before",), ("after",)]
