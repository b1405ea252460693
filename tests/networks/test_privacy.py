"""Private stays private, and no one person stops the bot, on real servers."""

import pytest

from support.matrix import matrix_table
from support.running import irc_table, running, stored, until, write_config

pytestmark = pytest.mark.server

QUESTION = "how do I reset my password?"


async def in_private(person, text):
    person.send(f"PRIVMSG rarm :{text}")
    return await person.expect(":rarm!", f"PRIVMSG {person.nick} :")


@pytest.mark.parametrize("ann_is", ["logged in", "in the channel", "a passer-by"])
async def test_a_nicks_next_owner_reads_nothing_private(tmp_path, inspircd, enter, channel, ann_is):
    nick, join = f"ann{channel[1:]}", ann_is == "in the channel"
    witness = await enter(inspircd.port, "witness")
    async with running(write_config(tmp_path, irc_table(inspircd.port, channel))):
        await witness.expect(":rarm!", "JOIN")
        ann = await enter(inspircd.port, nick, join=join)
        if ann_is == "logged in":
            await ann.register("a-long-password")
        await in_private(ann, "my secret")
        assert ("secret" in await in_private(ann, "!whom")) == (ann_is != "a passer-by")
        await ann.quit()
        stranger = await enter(inspircd.port, nick, join=join)
        assert "no messages" in await in_private(stranger, "!whom 10")
        assert "no line" in await in_private(stranger, "!why")


@pytest.mark.parametrize("join", [True, False])
async def test_renaming_buys_no_more_answers_and_delays_nobody(
    tmp_path, ngircd, enter, alice, channel, join
):
    config = write_config(tmp_path, irc_table(ngircd.port, channel, send_seconds=0.3))
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        mal = await enter(ngircd.port, "mal", join=join)
        for number in range(4):
            mal.send("\r\n".join([f"NICK mal{number}", *["PRIVMSG rarm :!help"] * 12]))
        await until(lambda: sum(d.reason == "rate_limit" for d in bot.decided) == 36)
        await alice.say(f"rarm: {QUESTION}")
        assert "reset link" in await alice.answer()
        assert bot.bot.networks[0].backlog > 2  # Mal's are still waiting


@pytest.mark.parametrize("change", ["name", "third member"])
async def test_a_direct_chat_that_opens_keeps_its_past_private(tmp_path, synapse, register, change):
    ann, account, bob = [await register(synapse, name) for name in ("Ann", "rarm", "Bob")]
    table = matrix_table(tmp_path, synapse, account, [], invites_from=[ann.user_id])
    config = write_config(tmp_path, table)
    async with running(config) as bot:
        await bot.synced()
        await ann.create_room(public=False, invite=[account.user_id])
        await ann.see_join(account)
        await bot.hears(ann, "first secret")
    await ann.say("second secret")  # the bot gets this and the change in one sync
    if change == "name":
        await ann.client.room_put_state(ann.room, "m.room.name", {"name": "Help"})
    else:
        await ann.client.room_invite(ann.room, bob.user_id)
        await bob.join(ann.room)
    await ann.say("public")
    async with running(config) as bot:
        await bot.decision("public")
        whom = (await bot.hears(ann, "!whom 10")).answer
    assert ("public" in whom, "secret" in whom) == (True, False)
    assert "public" in repr(stored(config))
    assert "secret" not in repr(stored(config))
