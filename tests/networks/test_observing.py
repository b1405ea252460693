"""Where the bot only observes, a moderator reviews it in private."""

import pytest

from support.matrix import matrix_table
from support.running import irc_table, running, stored, table, write_config

pytestmark = pytest.mark.server
CALL, OBSERVE = "rarm: how do I reset my password?", table("[bot]", mode="observe")


async def test_on_irc(tmp_path, ngircd, enter, alice, channel):
    config = write_config(tmp_path, OBSERVE, irc_table(ngircd.port, channel))
    bob = await enter(ngircd.port, "bob")
    async with running(config) as bot:
        await bob.expect(":rarm!", "JOIN")
        await bot.hears(bob, CALL)
        await bot.hears(bob, "!why")
        await alice.say("!why bob")
        assert "reset link" in await alice.expect(":rarm!", "PRIVMSG alice :")
        await alice.say("!notyou bob")
        await alice.expect(":rarm!", "PRIVMSG alice :Noted")
    assert bob.heard_from() == []
    assert stored(config)[0]["disputed"]


async def test_on_matrix(tmp_path, synapse, register):
    alice, account = await register(synapse, "alice"), await register(synapse, "rarm")
    network = matrix_table(tmp_path, synapse, account, [await alice.create_room()])
    async with running(write_config(tmp_path, OBSERVE, network)) as bot:
        await alice.see_join(account)
        await bot.hears(alice, CALL)
        await bot.hears(alice, "!why")
        [private] = await alice.wait_for(lambda: list(alice.client.invited_rooms))
        await alice.join(private)
        [reply] = await alice.wait_for(
            lambda: [e for e in alice.events if e.sender == account.user_id and hasattr(e, "body")]
        )
    assert ("only observe" in reply.body, reply.decrypted) == (True, True)
