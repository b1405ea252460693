"""When the bot holds its tongue, on real IRC servers."""

import pytest

from rarm.bot.networks.events import Dispatch, Reply
from rarm.bot.values import Place
from support.running import irc_table, running, stored, table, until, write_config

pytestmark = pytest.mark.server
QUESTION, FOLLOW_UP = (
    "rarm: how do I reset my password?",
    "thanks, and how do I change my username?",
)


@pytest.fixture
async def alice(inspircd, enter):
    """First in, and so the channel's operator."""
    return await enter(inspircd.port, "alice")


@pytest.fixture
def configure(tmp_path, inspircd, channel):
    def configure(bot=None, irc=None, **own):
        network = irc_table(inspircd.port, channel, **irc or {})
        settings = table(f'[irc.channel."{channel.upper()}"]', **own)
        return write_config(tmp_path, table("[bot]", **bot or {}), network, settings)

    return configure


@pytest.mark.parametrize(
    ("bot_settings", "channel_settings", "reason"),
    [
        ({}, {"mode": "named"}, "named_only"),
        ({"mode": "named"}, {"mode": "inferred"}, "inferred"),
        ({"mode": "named"}, {"threshold": 0.5}, "named_only"),
        ({}, {"threshold": 1}, "unsure"),
    ],
)
async def test_a_channels_own_settings(configure, alice, bot_settings, channel_settings, reason):
    async with running(configure(bot_settings, **channel_settings)) as bot:
        await alice.expect(":rarm!", "JOIN")
        assert (await bot.hears(alice, QUESTION)).reason == "named"
        assert (await bot.hears(alice, FOLLOW_UP)).reason == reason


async def test_observing_records_what_it_would_have_said(configure, alice):
    async with running(config := configure(mode="observe")) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, QUESTION)
    await alice.expect(":rarm!", "QUIT")
    assert alice.heard_from("rarm") == []
    [row] = stored(config)
    assert row["decision"] == "observed"
    assert row["answer"].endswith("Use the reset link on the login page.")


async def test_notyou_is_recorded_and_ends_the_exchange(configure, alice):
    async with running(config := configure()) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, QUESTION)
        await bot.hears(alice, FOLLOW_UP)
        await bot.hears(alice, "!notyou")
        assert (await bot.hears(alice, "ok, and how do I delete my account?")).reason == "dismissed"
        await bot.hears(alice, QUESTION)
        assert (await bot.hears(alice, FOLLOW_UP)).reason == "inferred"
    assert [row["text"] for row in stored(config) if row["disputed"]] == [FOLLOW_UP]


async def test_quiet_and_ignore_are_for_moderators_and_outlast_a_restart(
    configure, alice, inspircd, enter
):
    bob = await enter(inspircd.port, "bob")
    async with running(config := configure()) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(bob, "!quiet 30m")
        assert "Only this channel's moderators" in await bob.answer()
        await bot.hears(alice, "!quiet soon")
        assert "Give a time" in await alice.answer()
        await bot.hears(alice, "!ignore Bob")
        await bot.hears(alice, "!quiet 30m")
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        assert (await bot.hears(alice, QUESTION)).reason == "quiet"
        await bot.hears(alice, "!quiet off")
        bob.send("NICK bobby")
        assert (await bot.hears(bob, QUESTION)).reason == "ignored"
        await bot.hears(alice, "!unignore bobby")
        assert (await bot.hears(bob, QUESTION)).reason == "named"


async def test_an_account_makes_a_moderator_and_a_bare_nick_does_not(
    configure, alice, inspircd, enter
):
    dee = await enter(inspircd.port, "dee")
    async with running(configure(irc={"moderators": ["Dee"]})) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(dee, "!quiet 1s")
        assert "Only this channel's moderators" in await dee.answer()
        await dee.register("open-sesame")
        await bot.hears(dee, "!quiet 1s")
        assert "quiet until" in await dee.answer()


async def test_the_rate_limit_is_for_each_person(configure, alice, inspircd, enter):
    bob = await enter(inspircd.port, "bob")
    async with running(configure({"answers_per_minute": 2})) as bot:
        await alice.expect(":rarm!", "JOIN")
        reasons = [(await bot.hears(who, QUESTION)).reason for who in (bob, bob, bob, alice)]
    assert reasons == ["named", "named", "rate_limit", "named"]


async def test_two_of_these_bots_fall_silent(tmp_path, ngircd, channel, enter):
    """With no bot mode on ngIRCd and no rate limit, the loop guard must do it."""
    no_limit = table("[bot]", answers_per_minute=10_000)
    first = write_config(tmp_path / "first", no_limit, irc_table(ngircd.port, channel))
    second = write_config(
        tmp_path / "second", no_limit, irc_table(ngircd.port, channel, nick="twin")
    )
    witness = await enter(ngircd.port, "witness")
    async with running(first) as rarm, running(second) as twin:
        await until(lambda: len(rarm.members(channel)) == 3 == len(twin.members(channel)))
        to_rarm = {"person": "rarm", "speaker": "rarm", "event_id": "", "thread": None}
        twin.bot.networks[0].send(Dispatch(Reply(place=Place(channel), items=["hello"], **to_rarm)))
        await until(lambda: any(record.reason == "loop" for record in rarm.decided + twin.decided))
        await rarm.hears(witness, "peace at last")
        await twin.decision("peace at last")
    assert 4 <= len(witness.heard_from("rarm") + witness.heard_from("twin")) <= 10
