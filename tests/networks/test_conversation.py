"""The bot's main job, on ngIRCd with the shipped weights."""

import asyncio
import json

import pytest

from rarm.chat.text import ZERO_WIDTH_SPACE
from support.conversation import hold_conversation
from support.hosts import Service, request
from support.running import irc_table, rarm_bot, running, stored, table, write_config

pytestmark = pytest.mark.server


@pytest.fixture
def config(tmp_path, ngircd, channel):
    return write_config(tmp_path, irc_table(ngircd.port, channel))


async def test_it_answers_a_follow_up_but_not_a_question_for_someone_else(
    bot, alice, ngircd, enter
):
    bob, carol = await enter(ngircd.port, "bob"), await enter(ngircd.port, "carol")
    await hold_conversation(bot, alice, bob, carol)


async def test_it_stays_out_when_its_partner_turns_to_someone_else(bot, alice, ngircd, enter):
    bob = await enter(ngircd.port, "bob")
    await bot.hears(alice, "rarm: how do I reset my password?")
    await bot.hears(bob, "alice: I run that site, ask me if you get stuck")
    await bot.hears(alice, "bob: oh great, thanks")
    record = await bot.hears(alice, "and how do I change my username?")
    assert (record.addressee, record.answer) == ("bob", None)


async def test_a_call_to_someone_who_never_spoke_is_not_for_the_bot(bot, alice, ngircd, enter):
    await enter(ngircd.port, "lurker")
    await bot.hears(alice, "rarm: how do I reset my password?")
    record = await bot.hears(alice, "lurker: how do I change my username?")
    assert (record.addressee, record.basis, record.reason) == ("lurker", "explicit", "for_other")


async def test_only_an_explicit_address_gets_i_dont_know(bot, alice):
    await bot.hears(alice, "rarm: does the mobile app work offline?")
    assert "I don't know" in await alice.answer()
    record = await bot.hears(alice, "ok, does the desktop app work offline then?")
    assert (record.reason, record.answer) == ("no_answer", None)
    await bot.hears(alice, "!why")
    assert "no good answer" in await alice.answer()


@pytest.mark.parametrize(
    "text", ["see https://example.org/rarm: a good read", "rarmour: hello", "I think rarm is a bot"]
)
async def test_its_name_in_passing_is_no_explicit_address(bot, alice, text):
    record = await bot.hears(alice, text)
    assert record.basis != "explicit"
    assert record.answer is None


async def test_a_private_message_is_answered_privately_and_not_exported(bot, alice, config):
    alice.send("PRIVMSG rarm :I forgot my password, how can I reset it")
    await alice.expect(":rarm!", "PRIVMSG alice :Do you mean 1) how do I reset my password")
    alice.send("PRIVMSG rarm :1")
    await alice.expect(":rarm!", "PRIVMSG alice :how do I reset my password? Use the reset link")
    await bot.hears(alice, "hello all")
    assert [row["text"] for row in stored(config)] == ["hello all"]


async def test_latin_1_is_read_and_the_connection_survives(bot, alice, channel):
    alice.send(f"PRIVMSG {channel} :".encode() + "ça va, José?".encode("latin-1"))
    await bot.decision("ça va, José?")
    await bot.hears(alice, "rarm: how do I reset my password?")
    assert "reset link" in await alice.answer()


async def test_the_window_comes_back_after_a_restart(config, alice):
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "rarm: how do I reset my password?")
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "thanks, and how do I change my username?")
        assert "Settings" in await alice.answer()
    decisions = [(row["speaker"], row["decision"]) for row in stored(config)]
    assert decisions == [
        ("alice", "named"),
        ("rarm", "own"),
        ("alice", "inferred"),
        ("rarm", "own"),
    ]


async def test_whom_takes_a_number_or_a_nick_and_does_not_flood(bot, alice, ngircd, enter):
    bob = await enter(ngircd.port, "bob")
    await bot.hears(bob, "alice: good morning")
    for number in range(12):
        await bot.hears(
            alice, f"bob: here is line {number} of a rather long story that I am telling"
        )

    await bot.hears(alice, "!whom BOB")
    shown = (await alice.answer()).replace(ZERO_WIDTH_SPACE, "")
    assert shown == 'bob → alice (explicit, 100%) "alice: good morning"'

    await bot.hears(alice, "!whom 500")
    await bot.hears(bob, "!help")
    await alice.expect("!whom [N] [nick]")
    lines = alice.heard_from("rarm")[1:-1]
    assert len(lines) <= 3
    assert sum(line.count("→") for line in lines) == 10
    assert not any("bob" in line for line in lines)


async def test_the_bot_the_service_and_annotate_judge_alike(bot, alice, ngircd, enter, config):
    bob, carol = await enter(ngircd.port, "bob"), await enter(ngircd.port, "carol")
    for person, text in [
        (bob, "morning all"),
        (carol, "hey bob, did the backup finish?"),
        (alice, "rarm: how do I reset my password?"),
        (bob, "yes, about an hour ago"),
        (alice, "ok, and how do I change my username?"),
        (carol, "thanks bob!"),
        (bob, "you could ask alice about the restore"),
        (carol, "have you ever done a restore, alice?"),
        (alice, "@carol once, it took all night"),
        (bob, "hello rarm!"),
        (carol, "rarm how do I delete my account"),
    ]:
        await bot.hears(person, text)
    rows = stored(config)
    log = "".join(f"{row['time'][:19]}  <{row['speaker']}> {row['text']}\n" for row in rows)
    annotated = await asyncio.to_thread(rarm_bot, "annotate", "--live", "--bot", "rarm", input=log)
    with Service() as service:
        bodies = ({key: row[key] for key in ("channel", "speaker", "text", "time")} for row in rows)
        served = [
            request(f"{service.url}/v1/messages", body | {"bot": "rarm"})[1] for body in bodies
        ]
    for others in annotated.stdout.splitlines(), served:
        for row, other in zip(rows, map(json.loads, others), strict=True):
            fields = "text", "addressee", "basis", "actionable"
            assert [other[key] for key in fields] == [row[key] for key in fields]
            assert other["confidence"] == pytest.approx(row["confidence"], abs=2e-3)


async def test_the_prefix_is_configurable(tmp_path, ngircd, channel, alice):
    config = write_config(tmp_path, table("[bot]", prefix="."), irc_table(ngircd.port, channel))
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        assert (await bot.hears(alice, "!help")).answer is None
        await bot.hears(alice, ".help")
        assert ".whom" in await alice.answer()
        assert sum("I'm a bot" in line for line in alice.heard_from("rarm")) == 1


@pytest.mark.parametrize("mode", ["inferred", "named"])
async def test_help_offers_follow_ups_only_where_they_work(tmp_path, ngircd, channel, alice, mode):
    config = write_config(tmp_path, table("[bot]", mode=mode), irc_table(ngircd.port, channel))
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, "!help")
        assert ("follow-ups" in await alice.answer()) == (mode == "inferred")
