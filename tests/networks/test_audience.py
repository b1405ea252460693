"""The bot repeats nothing that a room hides, and members cannot put commands in its mouth."""

import pytest

from rarm.bot.networks.audience import END
from rarm.bot.values import Place
from support.matrix import matrix_table
from support.running import irc_table, running, table, until, write_config

pytestmark = pytest.mark.server
EAGER = table("[bot]", answers_per_minute=100, max_exchanges=100)
QUESTION = "vault key: does anyone know where we keep it these days?"
RESET = "how do I reset my password?"


@pytest.fixture
def config(tmp_path, ngircd, channel):
    return write_config(tmp_path, EAGER, irc_table(ngircd.port, channel, relays=["bridge"]))


async def ask(bot, person, text):
    await bot.hears(person, text)
    return await person.answer()


async def modes_known(bot, channel):
    await until(lambda: bot.bot.networks[0].audience(Place(channel)).hidden_until < END)


async def set_mode(operator, mode):
    operator.send(f"MODE {operator.channel} {mode}")
    await operator.expect(" MODE ", mode.split()[0])


@pytest.mark.parametrize("mode", ["+s", "+i", "+k sesame"])
async def test_a_closed_channel_quotes_only_what_all_have_seen(
    config, alice, ngircd, enter, channel, mode
):
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await set_mode(alice, mode)
        await bot.hears(alice, QUESTION)
        for command in "!whom 10", "!unanswered", "!why":
            assert "vault" in await ask(bot, alice, command)

        bob = await enter(ngircd.port, "bob", join=False)
        bob.channel = channel
        alice.send(f"INVITE bob {channel}")
        await bob.expect("INVITE")
        bob.send(f"JOIN {channel} sesame")
        await bob.expect(" 366 ")
        for command in "!whom 10", "!whom alice", "!unanswered", "!why":
            assert "vault" not in await ask(bot, bob, command)
            assert "vault" not in await ask(bot, alice, command)

        await bot.hears(alice, "welcome")
        bob.send("NICK robert")
        await set_mode(alice, mode.replace("+", "-"))
        shown = await ask(bot, alice, "!whom 10")
        assert "welcome" in shown
        assert "vault" not in shown

        await bob.quit()
        assert "vault" in await ask(bot, alice, "!whom 10")


async def test_a_channel_that_was_closed_before_the_bot_came(config, alice, ngircd, enter):
    await set_mode(alice, "+s")
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await until(lambda: bot.bot.networks[0]._session.modes.is_closed(alice.channel))
        await bot.hears(alice, QUESTION)
        bob = await enter(ngircd.port, "bob")
        assert "vault" not in await ask(bot, bob, "!whom")

        await set_mode(alice, "-s")
        await bot.hears(alice, "open again")
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        await modes_known(bot, alice.channel)
        shown = await ask(bot, bob, "!whom")
        assert "open again" in shown
        assert "vault" not in shown


async def test_an_open_channel_quotes_all_but_those_who_opted_out(bot, alice, ngircd, enter):
    await modes_known(bot, alice.channel)
    await bot.hears(alice, "good morning")
    bob = await enter(ngircd.port, "bob")
    await bot.hears(bob, QUESTION)
    await ask(bot, bob, f"rarm: {RESET}")
    assert "vault" in await ask(bot, alice, "!whom")

    await ask(bot, bob, "!optout")
    assert "good morning" in await ask(bot, alice, "!whom 1")
    for command in "!whom 10", "!whom bob", "!unanswered", "!why bob", "!notyou bob":
        shown = await ask(bot, alice, command)
        assert "vault" not in shown
        assert "reset" not in shown


async def test_members_text_starts_no_command_and_calls_no_crowd(bot, alice, ngircd, enter):
    bridge = await enter(ngircd.port, "bridge")
    odd = await enter(ngircd.port, "`op")
    await enter(ngircd.port, "carol")
    for name, start in (".kick bo", "→ .kick bo: "), ("alice carol", "a\u200blice c\u200barol: "):
        await bridge.say(f"<{name}> rarm: {RESET}")
        await bridge.expect(":rarm!", f" :{start}how do I reset my password?")
    await odd.say(f"rarm: {RESET}")
    await odd.expect(":rarm!", " :→ `op: how do I reset my password?")

    await ask(bot, alice, "!learn who runs the wiki? = carol bridge `op")
    shown = await ask(bot, alice, "rarm: who runs the wiki?")
    assert shown == "who runs the wiki? c\u200barol b\u200bridge `\u200bop"


async def test_flagged_bots_and_lines_for_operators(tmp_path, inspircd, enter, channel):
    alice = await enter(inspircd.port, "alice")
    early = await enter(inspircd.port, "earlybot")
    early.send("MODE earlybot +B")
    await early.expect("MODE", "+B")
    async with running(write_config(tmp_path, EAGER, irc_table(inspircd.port, channel))) as bot:
        await alice.expect(":rarm!", "JOIN")
        late = await enter(inspircd.port, "latebot", join=False)
        late.channel = channel
        late.send("MODE latebot +B")
        await late.join()
        audience = bot.bot.networks[0].audience
        await until(lambda: {"earlybot", "latebot"} <= audience(Place(channel)).bots)
        for name in "earlybot", "latebot":
            assert "reset link" in await ask(bot, alice, f"rarm: tell {name} about {RESET}")

        await set_mode(alice, "+o rarm")
        alice.send(f"PRIVMSG @{channel} :rarm: the vault, {RESET}")
        assert "vault" not in await ask(bot, alice, "!whom 2")
        assert all(line.startswith("alice: ") for line in alice.heard_from())
        assert len(alice.heard_from()) == 3


async def test_matrix(tmp_path, synapse, register):
    names = "rarm", "alice", "bob", "carol", "otherbot"
    account, alice, bob, carol, otherbot = [await register(synapse, name) for name in names]
    room = await alice.create_room()

    async def set_visibility(value):
        content = {"history_visibility": value}
        await alice.client.room_put_state(alice.room, "m.room.history_visibility", content)

    config = write_config(tmp_path, EAGER, matrix_table(tmp_path, synapse, account, [room]))
    async with running(config) as bot:
        await bot.synced()
        await alice.see_join(account)
        await bot.hears(alice, "good morning")
        await otherbot.join(room)
        assert "good morning" in await ask(bot, alice, "!whom")

        await set_visibility("joined")
        await bot.hears(alice, QUESTION)
        await alice.client.set_displayname("alicia")
        assert "vault" in await ask(bot, alice, "!unanswered")
        await bob.join(room)
        assert "vault" not in await ask(bot, bob, "!whom 10")
        assert "vault" not in await ask(bot, alice, "!unanswered")

        await otherbot.say("beep", msgtype="m.notice")
        await ask(bot, alice, "!learn !ban bob = It is the rule.")
        await bot.hears(alice, "rarm: tell otherbot about ban bob")
        reply = await alice.next_reply()
        assert reply.body == "→ !ban bob: It is the rule."
        assert reply.source["content"]["m.mentions"] == {}

        await set_visibility("shared")
        await bot.hears(alice, "open again")
    await carol.join(room)
    async with running(config) as bot:
        await bot.synced()
        shown = await ask(bot, carol, "!whom 10")
        assert "open again" in shown
        assert "vault" not in shown
