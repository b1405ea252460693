"""The bot on Synapse."""

import logging
import stat

import pytest

from rarm.bot.networks.matrix.errors import checked
from rarm.model import RarmError
from support.matrix import PASSWORD, matrix_table
from support.running import rarm_bot, running, stored, until, write_config
from support.servers import Synapse

pytestmark = pytest.mark.server
QUESTION, FOLLOW_UP = "how do I reset my password?", "thanks, and how do I change my username?"


def relation(**fields):
    return {"m.relates_to": fields}


def reply(event_id):
    return {"m.relates_to": {"m.in_reply_to": {"event_id": event_id}}}


async def test_replies_mentions_and_pills_are_explicit(bot, alice, account):
    await alice.say(QUESTION, **{"m.mentions": {"user_ids": [account.user_id]}})
    answer = await alice.next_reply()
    assert answer.source["content"]["m.mentions"] == {}

    quoting = f"> <{account.user_id}> !quiet\n\nhow do I delete my account?"
    await alice.say(quoting, **reply(answer.event_id))
    assert (await bot.decision("how do I delete my account?")).reason == "named"

    pill = f'<a href="https://matrix.to/#/{account.user_id}">Helper</a>: !help'
    await alice.say("Helper: !help", format="org.matrix.custom.html", formatted_body=pill)
    assert (await bot.decision("rarm: !help")).reason == "command"

    await alice.say("rarm: hello", msgtype="m.notice")
    assert (await bot.decision("rarm: hello")).reason == "automated"


async def test_tell_names_and_notifies_the_other_person(bot, alice, synapse, register):
    amy = await register(synapse, "amy")
    await amy.join(alice.room)
    await bot.hears(amy, "hello")
    await alice.say("rarm: tell amy about resetting passwords")
    content = (await alice.next_reply()).source["content"]
    assert (
        content["body"] == "amy: how do I reset my password? Use the reset link on the login page."
    )
    assert content["m.mentions"] == {"user_ids": [amy.user_id]}


async def test_a_thread_is_its_own_context_and_gets_the_answer(bot, alice):
    root = await alice.say("something about accounts")
    thread = relation(rel_type="m.thread", event_id=root)
    await alice.say(f"rarm: {QUESTION}", **thread)
    assert (await alice.next_reply()).source["content"]["m.relates_to"]["event_id"] == root
    await alice.say(FOLLOW_UP)
    assert (await bot.decision(FOLLOW_UP)).answer is None
    await alice.say(FOLLOW_UP, **thread)
    assert "Settings" in await alice.answer()


@pytest.mark.parametrize("start", ["a", ", a"])
async def test_a_long_run_of_spaces_holds_up_no_answer(bot, alice, start):
    await alice.say(f"{start}{' ' * 60_000}x")
    await alice.say(f"rarm: {QUESTION}")
    assert "reset link" in await alice.answer()


async def test_an_edit_is_not_answered_and_a_redaction_erases(bot, alice, config):
    asked = await alice.say(f"rarm: {QUESTION}")
    await alice.answer()
    new = {"msgtype": "m.text", "body": "rarm: how do I delete my account?"}
    await alice.say(
        "* fixed", **{"m.new_content": new}, **relation(rel_type="m.replace", event_id=asked)
    )
    secret = await alice.say("my card number is 4111")
    await bot.decision("my card number is 4111")
    checked(await alice.client.room_redact(alice.room, secret))
    await bot.hears(alice, "!whom")
    assert "4111" not in await alice.answer()
    texts = [row["text"] for row in stored(config)]
    assert texts[:3] == [
        new["body"],
        "how do I reset my password? Use the reset link on the login page.",
        "!whom",
    ]
    assert len(alice.replies()) == 2


async def test_display_names_may_collide_and_change(bot, alice, synapse, register):
    impostor = await register(synapse, "alice")
    await impostor.join(alice.room)
    await bot.hears(alice, f"rarm: {QUESTION}")
    await alice.answer()
    checked(await alice.client.set_displayname("Alice Cooper"))
    await alice.wait_for(lambda: alice.client.rooms[alice.room].names["Alice Cooper"])
    record = await bot.hears(alice, FOLLOW_UP)
    assert (record.speaker, record.reason) == ("Alice Cooper", "inferred")
    await bot.hears(impostor, "!why")
    assert "no line of yours" in await impostor.answer()


async def test_missed_messages_are_stored_once_in_order_and_stale_ones_unanswered(
    configure, alice, account, tmp_path
):
    alias = await alice.create_room(encrypted=True)
    async with running(config := configure(alias)) as bot:
        await alice.see_join(account)
        await bot.hears(alice, "before")
    missed = [f"rarm: {QUESTION}", *(f"line {number}" for number in range(70))]
    for text in missed:
        await alice.say(text)
    async with running(configure(alias, bot={"stale_seconds": 0.5})) as bot:
        await bot.decision(missed[-1])
    rows = stored(config)
    assert [row["text"] for row in rows] == ["before", *missed]
    assert rows[1]["decision"] == "stale"

    assert len(checked(await account.client.devices()).devices) == 2  # this test's and the bot's
    assert stat.S_IMODE((tmp_path / "matrix-state/home").stat().st_mode) == 0o700
    for name in alias, alice.room:
        assert (
            len(rarm_bot("export", "--config", config, "--channel", name).stdout.splitlines()) == 72
        )


async def test_a_restart_with_nothing_new_still_knows_that_a_room_is_encrypted(
    configure, alice, account
):
    config = configure(await alice.create_room(encrypted=True))
    async with running(config) as bot:
        await alice.see_join(account)
        await bot.hears(alice, "hello")
    async with running(config) as bot:
        await bot.synced()
        await alice.say(f"rarm: {QUESTION}")
        assert (await alice.next_reply()).decrypted


async def test_what_was_said_before_it_joined_is_only_context(configure, alice, account):
    alias = await alice.create_room()
    await alice.say("!help")
    async with running(configure(alias)) as bot:
        assert (await bot.decision("!help")).reason == "stale"


async def test_invites_come_only_from_the_allow_list(configure, alice, account, synapse, register):
    stranger = await register(synapse, "stranger")
    await stranger.create_room(public=False, invite=[account.user_id])
    async with running(config := configure(invites_from=[alice.user_id])):
        await alice.create_room(public=False, invite=[account.user_id], is_direct=True)
        await alice.see_join(account)
        await alice.say(QUESTION)
        assert "reset link" in await alice.answer()
    assert checked(await account.client.joined_rooms()).rooms == [alice.room]
    assert stored(config) == []  # it was private


async def test_moderators_by_power_level_and_version_12_creators(
    configure, alice, account, synapse, register, caplog
):
    await alice.create_room(room_version="12", encrypted=True)
    bob = await register(synapse, "bob")
    await bob.join(alice.room)
    async with running(configure(alice.room)) as bot:
        await bob.see_join(account)
        await bot.synced()
        assert (await bot.hears(alice, "hello")).moderator
        assert not (await bot.hears(bob, "hello")).moderator
        levels = {"users": {bob.user_id: 50}}
        checked(await alice.client.room_put_state(alice.room, "m.room.power_levels", levels))
        assert (await bot.hears(bob, "hello again")).moderator

        checked(await alice.client.room_kick(alice.room, account.user_id))
        await until(lambda: "no longer in" in caplog.text)


async def test_a_redaction_hidden_in_encryption_erases_nothing(configure, alice, account):
    async with running(config := configure(await alice.create_room(encrypted=True))) as bot:
        await alice.see_join(account)
        await alice.say("", kind="m.room.redaction", redacts=await alice.say("keep me"))
        await bot.hears(alice, "done")
    assert [row["text"] for row in stored(config)] == ["keep me", "done"]


async def test_token_login_and_the_contact_in_the_profile(
    configure, alice, account, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    (tmp_path / "token").write_text(token := await account.fresh_token())
    config = configure(await alice.create_room(), token_file="token", bot={"contact": "Dee"})
    async with running(config) as bot:
        await alice.see_join(account)
        await bot.synced()
        name = alice.client.rooms[alice.room].user_name(account.user_id)
        assert "run by Dee" in name
        await alice.say(f"{name}: {QUESTION}", **{"m.mentions": {"user_ids": [account.user_id]}})
        assert "reset link" in await alice.answer()
    assert token not in caplog.text


async def test_a_token_that_another_client_uses_is_refused(configure, account, tmp_path, caplog):
    (tmp_path / "token").write_text(account.client.access_token)
    with pytest.raises(RarmError, match="no network is left"):
        async with running(configure(token_file="token")) as bot:
            await until(bot.task.done)
    assert "use a token from a fresh login" in caplog.text


@pytest.mark.parametrize("secret", ["password", "token"])
async def test_refused_credentials_stop_the_network(configure, tmp_path, caplog, secret):
    caplog.set_level(logging.DEBUG)
    (tmp_path / secret).touch()
    config = configure(**{f"{secret}_file": secret})
    (tmp_path / secret).write_text(f"not {PASSWORD}")
    with pytest.raises(RarmError, match="no network is left"):
        async with running(config) as bot:
            await until(bot.task.done)
    assert "was refused" in caplog.text
    assert PASSWORD not in caplog.text


async def test_rate_limited_answers_arrive_once_each(tmp_path, register):
    faq = '[[entry]]\nquestions = ["ping"]\nanswer = "pong @room <b>"'
    with Synapse(rc_message={"per_second": 0.5, "burst_count": 2}) as server:
        account = await register(server, "rarm")
        people = [await register(server, f"person{number}") for number in range(4)]
        alias = await people[0].create_room()
        config = write_config(tmp_path, matrix_table(tmp_path, server, account, [alias]), faq=faq)
        async with running(config) as bot:
            for person in people:
                await person.join(alias)
                await person.see_join(account)
            await bot.synced()
            for person in people:
                await person.say("rarm: ping")
            replies = [await person.next_reply() for person in people]
        assert " 429 " in server.log()
        assert [len(person.replies()) for person in people] == [1] * 4
        assert "@room" not in replies[0].body
        assert "formatted_body" not in replies[0].source["content"]
