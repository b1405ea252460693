"""Who is being called, on Synapse, with events as clients send them."""

from functools import partial

import pytest
from nio import Api

from rarm.bot.networks.matrix.errors import checked
from support.running import running, stored, table, until

pytestmark = pytest.mark.server
QUESTION = "how do I reset my password?"


@pytest.fixture
def configure(configure):
    """With a contact, the bot's display name has several words."""
    return partial(configure, bot={"contact": "@ann:example.org"})


@pytest.fixture
def name(account):
    """The one word for the bot."""
    return account.user_id[1:].partition(":")[0]


def mentioning(*people):
    return {"m.mentions": {"user_ids": [person.user_id for person in people]}}


async def say_with_pill(person, text, account):
    shown = person.client.rooms[person.room].user_name(account.user_id)
    html = text.format(f'<a href="https://matrix.to/#/{account.user_id}">{shown}</a>')
    marks = {"format": "org.matrix.custom.html", "formatted_body": html, **mentioning(account)}
    return await person.say(text.format(shown), **marks)


async def edit(person, event_id, text):
    relation = {"rel_type": "m.replace", "event_id": event_id}
    new = {"m.new_content": {"msgtype": "m.text", "body": text}, "m.relates_to": relation}
    await person.say(f"* {text}", **new)


async def upgrade(person):
    path = Api._build_path(
        ["rooms", person.room, "upgrade"], {"access_token": person.client.access_token}
    )
    response = await person.client.send("POST", path, '{"new_version": "12"}')
    person.room = (await response.json())["replacement_room"]
    await person.sync()


async def test_a_pill_calls_but_not_in_passing_or_when_copied(
    bot, alice, account, name, synapse, register
):
    await say_with_pill(alice, "I wonder who invited {} to this room", account)
    assert (await bot.decision(f"I wonder who invited {name} to this room")).answer is None

    await say_with_pill(alice, "{} how do I delete my account?", account)
    assert "support" in await alice.answer()

    question = await say_with_pill(alice, f"{{}}: {QUESTION}", account)
    assert (await bot.decision(f"{name}: {QUESTION}")).reason == "named"

    bob = await register(synapse, "bob")
    await bob.join(alice.room)
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": question}}}
    await bob.say("I had that last week too", **reply, **mentioning(alice, account))
    record = await bot.decision("I had that last week too")
    assert (record.addressee, record.reason) == ("alice", "for_other")


async def test_a_caption_is_a_message(bot, alice, name):
    await alice.say(f"{name}: {QUESTION}", msgtype="m.image", filename="a.png", url="mxc://x/y")
    assert "reset link" in await alice.answer()


async def test_an_edit_of_an_unanswered_line_is_answered_once(bot, alice, name):
    line = await alice.say(QUESTION)
    assert (await bot.decision(QUESTION)).answer is None
    await bot.hears(alice, "anyone?")
    await edit(alice, line, f"{name}: {QUESTION}")
    assert "reset link" in await alice.answer()
    await bot.decision(f"{name}: {QUESTION}")
    await edit(alice, line, f"{name}: how do I delete my account?")
    await edit(alice, await alice.say("!hlep"), "!help")
    assert "I'm a bot" in await alice.answer()
    assert len(alice.replies()) == 2


async def test_a_direct_chat_with_a_name_and_an_early_question(configure, alice, account):
    config = configure(invites_from=[alice.user_id])
    await alice.create_room(public=False, invite=[account.user_id], is_direct=True, name="Help")
    await alice.say(QUESTION)
    async with running(config):
        assert "reset link" in await alice.answer()
    checked(await account.client.set_displayname("other"))  # which hides the invite's is_direct
    async with running(config) as bot:
        assert (await bot.hears(alice, "how do I delete my account?")).reason == "private"
    assert stored(config) == []


@pytest.mark.parametrize(("by", "bot_is_up"), [("id", True), ("alias", True), ("alias", False)])
async def test_settings_and_history_follow_an_upgrade(
    configure, alice, account, name, by, bot_is_up
):
    alias = await alice.create_room()
    room = alias if by == "alias" else alice.room
    config = configure(room, more=table(f'[matrix.room."{room}"]', retention_days=7))
    async with running(config) as bot:
        await alice.see_join(account)
        await bot.hears(alice, "before")
        await bot.hears(alice, "!learn what is the motto? = Onwards.")
        if bot_is_up:
            await upgrade(alice)
            await alice.see_join(account)
    if not bot_is_up:
        await upgrade(alice)
    async with running(config) as bot:
        await alice.see_join(account)
        # The new room's members need not have been in the old one, so its lines are not quoted.
        assert "before" not in (await bot.hears(alice, "!whom")).answer
        assert "7 days" in (await bot.hears(alice, "!privacy")).answer
        assert "Onwards." in (await bot.hears(alice, f"{name}: what is the motto?")).answer
        await alice.wait_for(lambda: any("Onwards." in e.body for e in alice.replies()))
    rows = stored(config)
    assert "before" in [row["text"] for row in rows]
    assert len({row["channel"] for row in rows}) == 1


async def test_a_relayed_speaker_gets_the_answer_and_may_follow_up(configure, alice, account, name):
    async with running(configure(await alice.create_room(), relays=[alice.user_id])) as bot:
        await alice.see_join(account)
        await alice.say(f"<una> {name}: {QUESTION}")
        assert (await alice.answer()).startswith("una: how do I reset my password?")
        await alice.say("<una> thanks, and how do I change my username?")
        assert (await alice.answer()).startswith("una: how do I change my username?")
        await alice.say("<una> !quiet")
        assert not (await bot.decision("!quiet")).moderator


async def test_a_join_by_id_names_servers_and_a_refusal_is_listed(configure, synapse):
    async with running(configure("!gone:localhost", via=["localhost"])) as bot:
        [refusal] = await until(lambda: bot.bot.networks[0].refusals)
    assert "cannot join !gone:localhost" in refusal
    await until(lambda: "via=localhost" in synapse.log())
