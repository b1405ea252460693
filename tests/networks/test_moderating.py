"""Exports from chat, privacy and the scheduled jobs, on real servers."""

import asyncio
import json
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from nio.crypto import decrypt_attachment

from rarm.bot.config import read_config
from rarm.bot.networks.matrix.errors import checked
from rarm.bot.store import Store
from rarm.bot.values import Place
from support.matrix import matrix_table
from support.records import add, heard
from support.running import irc_table, rarm_bot, running, stored, table, until, write_config

pytestmark = pytest.mark.server
QUESTION = "rarm: how do I reset my password?"


@pytest.fixture
async def alice(inspircd, enter):
    """First in, and so the channel's operator."""
    return await enter(inspircd.port, "alice")


@pytest.fixture
def configure(tmp_path, inspircd, channel):
    def configure(*tables, **own):
        settings = table(f'[irc.channel."{channel}"]', **own)
        return write_config(tmp_path, *tables, irc_table(inspircd.port, channel), settings)

    return configure


async def test_an_export_reaches_only_a_moderator_and_is_recorded(
    configure, alice, inspircd, enter, tmp_path
):
    bob = await enter(inspircd.port, "bob")
    async with running(
        config := configure(table("[export]", url="https://example.org/logs/"))
    ) as bot:
        await alice.expect(":rarm!", "JOIN")
        add(bot.bot.store, heard("in another channel", place=Place("#other")), network="test")
        bob.send("PRIVMSG rarm :a private word")
        await bot.hears(bob, "!export")
        assert "Only this channel's moderators" in await bob.answer()
        await bot.hears(alice, "!export lately")
        assert "Give a period" in await alice.answer()
        await bot.hears(alice, "!export 2h")
        link = await alice.expect("PRIVMSG alice :", "https://example.org/logs/")
    [file] = (tmp_path / "exports").iterdir()
    assert re.search(r"-[0-9a-f]{32}\.html$", link) and link.endswith(file.name)
    assert not any(file.name in line for line in bob.transcript)
    report = file.read_text("utf-8")
    assert ("!export lately" in report, "another channel" in report, "private word" in report) == (
        True,
        False,
        False,
    )
    [made] = map(json.loads, rarm_bot("exports", "--config", config).stdout.splitlines())
    assert (made["by"], made["channel"], made["file"]) == (
        "alice (alice)",
        alice.channel,
        str(file),
    )


async def test_on_matrix_an_export_arrives_as_an_encrypted_file(tmp_path, synapse, register):
    account, alice, bob = [await register(synapse, name) for name in ("rarm", "alice", "bob")]
    room = await alice.create_room()
    config = write_config(
        tmp_path, table("[export]", format="text"), matrix_table(tmp_path, synapse, account, [room])
    )
    async with running(config) as bot:
        await alice.see_join(account)
        await bot.synced()
        await bob.join(room)
        await bob.client.set_displayname("robert")
        await bot.hears(bob, "hello all")
        checked(await alice.client.room_ban(alice.room, bob.user_id, "spam"))
        for _ in range(2):
            await bot.hears(alice, "!export")
        [private] = await alice.wait_for(lambda: list(alice.client.invited_rooms))
        await alice.join(private)
        sent = await alice.wait_for(lambda: [e for e in alice.events if hasattr(e, "hashes")])
    data = checked(await alice.client.download(sent[0].url)).body
    text = decrypt_attachment(data, sent[0].key["k"], sent[0].hashes["sha256"], sent[0].iv).decode()
    for expected in (
        "bob joined",
        "bob is now known as robert",
        "hello all",
        "robert was banned by alice",
    ):
        assert expected in text
    assert set(alice.client.rooms[private].users) == {alice.user_id, account.user_id}


async def test_whom_shows_an_outsider_nothing(configure, alice, inspircd, enter, channel):
    outsider = await enter(inspircd.port, "outsider", join=False)
    alice.send(f"MODE {channel} -n")
    async with running(configure()) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "members only")
        for line in f"{channel} :!whom", "rarm :!whom", f"rarm :!whom {channel}", "rarm :!export":
            outsider.send(f"PRIVMSG {line}")
        await outsider.expect("moderators")
    assert not any("members only" in line for line in outsider.transcript)


async def test_off_the_record_a_call_is_answered_and_nothing_is_kept(configure, alice, monkeypatch):
    async with running(config := configure()) as bot:
        await alice.expect(":rarm!", "JOIN")
        observed = []
        monkeypatch.setattr(
            bot.tracker, "observe_channels", lambda waiting: observed.extend(waiting)
        )
        await alice.say(f"[nolog] {QUESTION}")
        assert "reset link" in await alice.answer()
        for text in "!optout", QUESTION, "thanks, and how do I change my username?", "!privacy":
            await alice.say(text)
        answers = [await alice.answer() for _ in range(3)]
        assert ["!optin" in answers[0], "reset link" in answers[1], "30 days" in answers[2]] == [
            True
        ] * 3
        await bot.hears(alice, "!optin")
        assert (observed, stored(config)) == ([], [])
        monkeypatch.undo()
        await bot.hears(alice, "I am back")
    assert [row["text"] for row in stored(config)] == ["I am back"]


async def test_forgetting_in_chat_and_by_the_operator(configure, alice, inspircd, enter, tmp_path):
    def on_disk(word):
        return any(word.encode() in path.read_bytes() for path in tmp_path.glob("rarm.db*"))

    bob = await enter(inspircd.port, "bob")
    async with running(config := configure()) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, f"{QUESTION} xyzzy")
        await bot.hears(bob, "plugh")
        assert on_disk("xyzzy")
        await bot.hears(alice, "!forget")
        await alice.expect("already exported are not changed")
        assert (on_disk("xyzzy"), on_disk("reset link"), on_disk("plugh")) == (False, False, True)
        done = await asyncio.to_thread(rarm_bot, "forget", "Bob", "--config", config)
        assert done.stdout.startswith("Erased 1 "), done.stderr
        assert not on_disk("plugh")
        await bot.bot.jobs.eraser.finish()
        assert (await bot.hears(alice, "what do you mean by that?")).addressee is None


async def test_a_newcomer_is_told_once(configure, alice, inspircd, enter, channel):
    config = configure(table("[bot]", contact="alice"), newcomer_notice=True, retention_days=7)
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        bob = await enter(inspircd.port, "bob")
        await bob.expect("NOTICE bob", "is logged", "for 7 days", "Contact: alice")
        bob.send(f"PART {channel}")
        await bob.join()
        await bot.hears(bob, QUESTION)
        await bob.answer()
    assert sum("is logged" in line for line in bob.transcript + alice.transcript) == 1


async def test_the_jobs_add_hindsight_export_each_day_and_clear_the_folder(
    configure, channel, tmp_path
):
    config, now = configure(table("[export]", daily=["jsonl"]), retention_days=5), datetime.now(UTC)
    with closing(Store(read_config(config).store)) as store:
        old = (
            heard(f"{n} days old", time=now - timedelta(n), place=Place(channel)) for n in (4, 2, 0)
        )
        add(
            store,
            *old,
            heard("private", time=now - timedelta(2), place=Place("a", private=True)),
            network="test",
        )
    folder = tmp_path / "exports"
    async with running(config) as bot:
        await until(lambda: len(list(folder.glob("*.jsonl"))) == 2)
        await bot.bot.jobs.export_days()
        rows = [json.loads(file.read_text()) for file in sorted(folder.iterdir())]
        assert [(r["text"], r["verdict"]) for r in rows] == [
            (f"{n} days old", "hindsight") for n in (4, 2)
        ]
        (folder / "the operator's own").touch()
        store = bot.bot.store
        bot.bot.exports.clear(store.channels(), now + timedelta(2))
    assert [file.read_text().count("2 days old") for file in sorted(folder.iterdir())] == [1, 0]
