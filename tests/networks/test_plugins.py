"""The plugins in a stock Limnoria and a stock maubot, on real servers with the real service."""

import signal
from contextlib import contextmanager

import pytest

from rarm.chat.text import ZERO_WIDTH_SPACE
from support.hosts import ROOT, Limnoria, Maubot, Service

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def service():
    with Service(token="sesame") as service:
        yield service


@contextmanager
def frozen(service):
    service.processes[0].send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        service.processes[0].send_signal(signal.SIGCONT)


@pytest.fixture
def limnoria(ngircd, channel, service):
    settings = {
        "plugins.Rarm.url": service.url,
        "plugins.Rarm.token": "sesame",
        "plugins.Rarm.timeout": 5,
    }
    with Limnoria(ngircd.port, channel, ["Rarm", "Math", "Dunno", "Config"], **settings) as host:
        yield host


async def test_limnoria_follows_up_and_keeps_out_of_others_talk(limnoria, ngircd, enter):
    alice, bob, carol = [await enter(ngircd.port, nick) for nick in ("alice", "bob", "carol")]
    await alice.say("limbot: calc 2 + 2")
    assert await alice.answer("limbot") == "4"
    await alice.say("calc 3 * 7")
    assert await alice.answer("limbot") == "21"

    for speaker, listener, text in (
        (bob, carol, "carol: what do I type to multiply two numbers?"),
        (carol, bob, "bob: which numbers do you want to multiply?"),
        (bob, carol, "calc 6 * 9"),
    ):
        await speaker.say(text)
        await listener.expect(text)
    await bob.say("\x02carol\x02:\x1d[nolog] a secret")
    await bob.say("@whom 2")
    shown = await bob.answer("limbot")
    assert "carol" not in shown
    assert "secret" not in shown
    assert "| bob → carol (inferred" in shown.replace(ZERO_WIDTH_SPACE, "")


async def test_limnoria_guesses_draw_no_complaint_and_have_no_rights(
    limnoria, ngircd, enter, channel
):
    boss = await enter(ngircd.port, "boss", "USER boss 0 * :boss")
    guesses = (
        "thanks, that is the number I wanted",
        "config supybot.reply.withNickPrefix False",
        "calc",
        "quit and then start again please",
    )
    for guess in guesses:
        await boss.say("limbot: calc 2 + 2")
        assert await boss.answer("limbot") == "4"
        await boss.say(guess)
        await boss.say("@whom 1")
        shown = await boss.answer("limbot")
        assert shown.replace(ZERO_WIDTH_SPACE, "").startswith("boss → limbot (inferred")
    assert "Denying boss!guess@" in limnoria.log()
    await boss.say("limbot: quit")
    await boss.expect(":limbot!", "QUIT")
    assert len(boss.heard_from("limbot")) == 2 * len(guesses)


async def test_limnoria_is_as_before_while_the_service_hangs(limnoria, ngircd, enter, service):
    alice = await enter(ngircd.port, "alice")
    with frozen(service):
        for text in "limbot: calc 2 + 2", "calc 3 * 7", "limbot: calc 1 + 1":
            await alice.say(text)
        assert [await alice.answer("limbot"), await alice.answer("limbot")] == ["4", "2"]
    assert limnoria.log().count("no verdict from the service") == 1


async def test_limnoria_repeats_nothing_that_the_channel_hides(inspircd, enter, channel, service):
    async def whom():
        await alice.say("@whom 10")
        return await alice.answer("limbot")

    alice = await enter(inspircd.port, "alice")
    settings = {"plugins.Rarm.url": service.url, "plugins.Rarm.token": "sesame"}
    with Limnoria(inspircd.port, channel, ["Rarm"], **settings, **{"plugins.Rarm.timeout": 5}):
        alice.send(f"MODE {channel} +os limbot")
        alice.send(f"PRIVMSG @{channel} :for operators")
        await alice.say("for members")
        shown = await whom()
        assert "for members" in shown
        assert "for operators" not in shown

        alice.send(f"MODE {channel} -s")
        await alice.say("for all")
        await alice.expect("MODE", "-s")
        await enter(inspircd.port, "bob")
        shown = await whom()
        assert "for all" in shown
        assert "for members" not in shown


async def test_maubot(synapse, register, service):
    account, alice, bob, carol = [
        await register(synapse, n) for n in ("host", "alice", "bob", "carol")
    ]
    room = await alice.create_room()
    for person in account, bob, carol:
        await person.join(room)
    with Maubot() as host:
        login = {"homeserver": synapse.url, "access_token": await account.fresh_token()}
        host.call("PUT", f"client/{account.user_id}", login)
        host.add_plugin(ROOT / "tests/support/stock_plugin", account.user_id)
        host.add_plugin(
            ROOT / "plugins/maubot", account.user_id, url=service.url, token="sesame", timeout=5
        )

        await alice.say(
            "host: how do I change my avatar?", **{"m.mentions": {"user_ids": [account.user_id]}}
        )
        assert "settings page" in await alice.answer()
        await alice.say("yes thanks, and how do I change my display name?")
        assert "settings page" in await alice.answer()
        await alice.say("echo that helps, thanks")
        assert await alice.answer() == "that helps, thanks"
        await alice.say("ban bob for me, and tell me how to undo that later")
        await alice.say("!whom 1")
        assert " (inferred" in await alice.answer()

        await bob.say(
            "are you around? I have a question", **{"m.mentions": {"user_ids": [carol.user_id]}}
        )
        await carol.say("sure, what is it about?", **{"m.mentions": {"user_ids": [bob.user_id]}})
        await bob.say("my account, how do I delete it?")
        await bob.say("!whom 1")
        assert f"→ {carol.user_id[1:].partition(':')[0]} " in (await bob.answer()).replace(
            ZERO_WIDTH_SPACE, ""
        )

        asked = await bob.say("it is \u202eurgent")
        reply = {"m.relates_to": {"m.in_reply_to": {"event_id": asked}}}
        await bob.say("> it is urgent\n\nCarol Smith: [nolog] a secret", **reply)
        regretted = await bob.say("another secret")
        edit = {"m.relates_to": {"rel_type": "m.replace", "event_id": regretted}}
        edit["m.new_content"] = {"msgtype": "m.text", "body": "[nolog] never mind"}
        await bob.say("* [nolog] never mind", **edit)
        await bob.say("!whom 1")
        assert (await bob.answer()).endswith('"it is urgent"')

        with frozen(service):
            for text in "!echo one", "echo two", "!echo three":
                await alice.say(text)
            assert {await alice.answer(), await alice.answer()} == {"one", "three"}
        assert (len(alice.replies()), len(bob.replies())) == (6, 2)

        hidden = {"history_visibility": "joined"}
        await alice.client.room_put_state(alice.room, "m.room.history_visibility", hidden)
        newcomer = await register(synapse, "dave")
        await newcomer.join(room)
        await newcomer.say("!whom 10")
        assert await newcomer.answer() == "I have no verdicts here."
