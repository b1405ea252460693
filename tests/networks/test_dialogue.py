"""Whole exchanges, while other people talk in between, on InspIRCd and Synapse."""

import pytest

from support.backups import DOCS, write_backup_docs
from support.matrix import matrix_table
from support.running import irc_table, running, write_config

pytestmark = pytest.mark.server


async def get_files_back(bot, zed, bob, wes):
    await bot.hears(zed, "rarm: how do I get my files back?")
    assert (await zed.answer()).startswith("Do you mean 1) Restoring from a snapshot")
    await bot.hears(bob, "wes: how many servers are left to move?")
    assert (await bot.hears(wes, "2")).answer is None
    await bot.hears(zed, "the first")
    assert (await zed.answer()).startswith("Restoring from a snapshot: Run ")
    await bot.hears(bob, "wes: good, then we are done by noon")
    await bot.hears(zed, "and only one folder?")
    assert (await zed.answer()).startswith("Restoring some of the files: Add ")
    await bot.hears(wes, "bob: I hope so")
    await bot.hears(zed, "that's wrong")
    assert "Restoring some" not in await zed.answer()


async def test_on_irc(tmp_path, inspircd, channel, enter):
    write_backup_docs(tmp_path)
    config = write_config(tmp_path, irc_table(inspircd.port, channel), responder=DOCS, faq="")
    zed, bob, wes = [await enter(inspircd.port, nick) for nick in ("zed", "bob", "wes")]
    async with running(config) as bot:
        await zed.expect(":rarm!", "JOIN")
        await get_files_back(bot, zed, bob, wes)
        await bot.hears(wes, "bob: how do I delete a snapshot?")
        await bot.hears(bob, "rarm: ^")
        assert "tarn forget" in await wes.answer()

        outsider = await enter(inspircd.port, "ivy", join=False)
        outsider.send("PRIVMSG rarm :how do I get my files back?")
        await outsider.expect("PRIVMSG ivy :Do you mean 1) ")
        outsider.send("PRIVMSG rarm :mounting")
        await outsider.expect("PRIVMSG ivy :Mounting a repository: ")


async def test_on_matrix(tmp_path, synapse, register):
    write_backup_docs(tmp_path)
    names = "rarm", "zed", "bob", "wes"
    account, zed, bob, wes = [await register(synapse, name) for name in names]
    room = await zed.create_room()
    await bob.join(room)
    await wes.join(room)
    network = matrix_table(tmp_path, synapse, account, [room])
    async with running(write_config(tmp_path, network, responder=DOCS, faq="")) as bot:
        await zed.see_join(account)
        await bot.synced()
        await get_files_back(bot, zed, bob, wes)

        asked = await wes.say("does anyone know how I get my files back?")
        await bot.hears(zed, "bob: is the mirror down for you too?")
        await bob.say("rarm: can you take this?", **{"m.relates_to": replying_to(asked)})
        offer = await bob.next_reply()
        assert offer.source["content"]["m.mentions"] == {"user_ids": [wes.user_id]}
        thread = {"rel_type": "m.thread", "event_id": offer.event_id, "is_falling_back": True}
        await wes.say("mounting", **{"m.relates_to": thread | replying_to(offer.event_id)})
        picked = await wes.next_reply()
        assert "tarn mount" in picked.body
        assert picked.source["content"]["m.relates_to"]["event_id"] == offer.event_id

        await zed.say("!learn * paste = Use ours.")
        assert await zed.answer() == "Learnt."


def replying_to(event_id):
    return {"m.in_reply_to": {"event_id": event_id}}


async def test_a_moderator_of_each_channel_teaches_them_all(tmp_path, inspircd, channel, enter):
    other = f"{channel}-dev"
    ann = await enter(inspircd.port, "ann")
    bob = await enter(inspircd.port, "bob")
    bob.send(f"JOIN {other}")
    await bob.expect(" 366 ", other)
    network = irc_table(inspircd.port, channel, channels=[channel, other])
    async with running(write_config(tmp_path, network)) as bot:
        await bob.expect(":rarm!", "JOIN", other)
        await bot.hears(ann, "!learn * paste = Use ours.")
        assert "each of my channels" in await ann.answer()
        ann.send(f"JOIN {other}")
        await bob.expect(":ann!", "JOIN", other)
        bob.send(f"MODE {other} +o ann")
        await ann.expect("MODE", "+o")
        await bot.hears(ann, "!learn * paste = Use ours.")
        assert await ann.answer() == "Learnt in 2 channels."
        bob.send(f"PRIVMSG {other} :!paste | ann")
        await ann.expect(f"PRIVMSG {other} :ann: paste: Use ours.")
        await bot.hears(ann, "!unlearn * paste")
        assert await ann.answer() == "Unlearnt in 2 channels."
