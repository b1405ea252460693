"""One process, three servers and four rooms, before and after each server is restarted."""

import asyncio

import pytest

from support.conversation import hold_conversation
from support.matrix import matrix_table
from support.running import irc_table, running, table, until, write_config
from support.servers import InspIrcd, NgIrcd, Synapse

pytestmark = pytest.mark.server
NAMES = "alice", "bob", "carol"


async def test_the_same_conversation_everywhere(tmp_path, channel, enter, register, monkeypatch):
    with InspIrcd() as inspircd, NgIrcd() as ngircd, Synapse() as synapse:
        owner = await enter(inspircd.port, "rarm", join=False)
        await owner.register("open-sesame")
        await owner.quit()
        monkeypatch.setenv("SASL", "open-sesame")
        secure = {
            "tls": True,
            "ca_file": inspircd.ca_file,
            "sasl": "plain",
            "sasl_password_env": "SASL",
        }

        account = await register(synapse, "rarm")
        members = [await register(synapse, name) for name in NAMES]
        rooms = [await members[0].create_room(encrypted) for encrypted in (False, True)]
        config = write_config(
            tmp_path,
            table("[bot]", answers_per_minute=100),
            irc_table(inspircd.tls_port, channel, name="inspircd", **secure),
            irc_table(ngircd.port, channel, name="ngircd"),
            matrix_table(tmp_path, synapse, account, rooms),
        )

        async def on_irc(server, network):
            people = [await enter(server.port, name) for name in NAMES]
            await until(lambda: len(bot.members(channel, network)) == 4)
            await hold_conversation(bot, *people)

        async def on_matrix():
            await bot.synced()
            for room in rooms:
                for member in members:
                    await member.join(room)
                await members[0].see_join(account)
                await hold_conversation(bot, *members)
                assert members[0].replies()[-1].decrypted == (room == rooms[1])

        async with running(config) as bot:
            await on_irc(inspircd, 0)
            await on_irc(ngircd, 1)
            await on_matrix()
            await asyncio.to_thread(inspircd.restart)
            await on_irc(inspircd, 0)
            await asyncio.to_thread(ngircd.restart)
            await on_irc(ngircd, 1)
            await asyncio.to_thread(synapse.restart)
            await on_matrix()
