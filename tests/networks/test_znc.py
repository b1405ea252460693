"""The whole bot behind a real ZNC, which is in front of InspIRCd."""

import pytest

from support.conversation import hold_conversation
from support.running import irc_table, running, stored, until, write_config

pytestmark = pytest.mark.server
QUESTION = "rarm: how do I reset my password?"
OLD_QUESTION = "rarm: how do I delete my account?"


@pytest.fixture
async def alice(inspircd, enter):
    """She comes before ZNC, and so has ops."""
    return await enter(inspircd.port, "alice")


@pytest.fixture
async def config(tmp_path, alice, znc, channel):
    await alice.expect(":rarm!", "JOIN")
    (tmp_path / "password").write_text(znc.password)
    return write_config(tmp_path, irc_table(znc.port, channel, password_file="password"))


@pytest.fixture
async def bot(config, channel):
    async with running(config) as bot:
        await until(lambda: "alice" in bot.members(channel))
        yield bot


async def test_it_holds_a_conversation(bot, alice, inspircd, enter):
    bob = await enter(inspircd.port, "bob")
    carol = await enter(inspircd.port, "carol")
    await hold_conversation(bot, alice, bob, carol)


async def test_zncs_playback_is_context(config, alice, caplog):
    await alice.say(OLD_QUESTION)
    alice.send("PRIVMSG rarm :!help")
    alice.send("PRIVMSG rarm :\x01PING 1\x01")  # ZNC answers it, having kept the others
    await alice.expect(":rarm!", "NOTICE", "PING")
    async with running(config) as bot:
        assert (await bot.decision(OLD_QUESTION)).reason == "stale"
        assert (await bot.decision("!help")).reason == "stale"
        await bot.hears(alice, QUESTION)
        assert "reset link" in await alice.answer()
    assert len(alice.heard_from()) == 1
    assert "clock" not in caplog.text


async def test_after_znc_loses_its_server_the_servers_history_is_context(
    bot, alice, config, channel, caplog
):
    alice.send(f"MODE {channel} +H 20:1h")
    await bot.hears(alice, OLD_QUESTION)
    bot.bot.networks[0]._sender.connection.send_raw("PRIVMSG *status :jump")
    await alice.expect(":rarm!", "QUIT")
    await alice.say("!help")
    assert (await bot.decision("!help")).reason == "stale"
    await bot.hears(alice, QUESTION)
    assert [row["decision"] for row in stored(config)] == ["named", "own", "stale", "named", "own"]
    assert "the bouncer has lost its server" in caplog.text


async def test_an_answer_that_the_server_refuses_is_not_stored_as_sent(bot, alice, config, channel):
    alice.send(f"MODE {channel} +m")
    await bot.hears(alice, QUESTION)
    assert [row["decision"] for row in stored(config)] == ["unsent"]
