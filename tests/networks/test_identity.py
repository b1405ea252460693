"""A nick is not a person, on real servers."""

import pytest

from support.running import irc_table, running, stored, table, until, write_config

pytestmark = pytest.mark.server

OPERATOR = "ask my operator, olga"


@pytest.fixture
def config(tmp_path, ngircd, channel):
    bot = table("[bot]", contact="olga")
    return write_config(tmp_path, bot, irc_table(ngircd.port, channel, relays=["relay"]))


def texts(config):
    return [row["text"] for row in stored(config)]


async def in_private(person, text):
    person.send(f"PRIVMSG rarm :{text}")
    return await person.expect(":rarm!", f"PRIVMSG {person.nick} :")


async def rename(person, nick):
    person.send(f"NICK {nick}")
    await person.expect(" NICK ", nick)
    person.nick = nick


@pytest.mark.parametrize("restart", [False, True])
async def test_nothing_reaches_someone_present_under_another_name(config, ngircd, enter, restart):
    async def take_her_nick():
        twin = await enter(ngircd.port, "ann", join=False)  # with her user@host, too
        assert OPERATOR in await in_private(twin, "!forget")
        assert texts(config) == ["first", "second"]

    ann = await enter(ngircd.port, "ann")
    async with running(config) as bot:
        await ann.expect(":rarm!", "JOIN")
        await bot.hears(ann, "first")
        await rename(ann, "ann_away")
        await bot.hears(ann, "second")
        if not restart:
            await take_her_nick()
            assert "erased your messages" in await in_private(ann, "!forget")
            assert texts(config) == []
    if restart:
        async with running(config):
            await ann.expect(":rarm!", "JOIN")
            await take_her_nick()


async def test_a_guest_erases_only_their_own(config, bot, ngircd, enter):
    ann = await enter(ngircd.port, "ann", user="ann")
    await bot.hears(ann, "as ann")
    await rename(ann, "Guest1")
    await bot.hears(ann, "as a guest")
    await ann.quit()
    guest = await enter(ngircd.port, "Guest1", user="other")
    await bot.hears(guest, "another guest")
    assert OPERATOR in await in_private(guest, "!forget")
    assert texts(config) == ["as ann", "as a guest"]
    await guest.quit()
    ann = await enter(ngircd.port, "ann", user="ann")
    assert "erased your messages" in await in_private(ann, "!forget")
    assert texts(config) == []


async def test_a_stranger_cannot_undo_an_opt_out(config, bot, ngircd, enter):
    ann = await enter(ngircd.port, "ann", user="ann")
    await in_private(ann, "!optout")
    await ann.quit()
    stranger = await enter(ngircd.port, "ann", user="other")
    assert OPERATOR in await in_private(stranger, "!optin")
    await bot.hears(stranger, "the stranger's")
    await stranger.quit()
    ann = await enter(ngircd.port, "ann", user="ann")
    await ann.say("secret")
    assert OPERATOR not in await in_private(ann, "!optin")
    await bot.hears(ann, "back")
    assert texts(config) == ["the stranger's", "back"]


async def test_a_relays_nick_speaks_for_nobody_from_elsewhere(config, bot, ngircd, enter):
    relay = await enter(ngircd.port, "relay", user="bridge")
    await relay.say("<una> hers")
    await bot.decision("hers")
    await relay.quit()
    for user, reply, left in ("other", OPERATOR, ["hers"]), ("bridge", "erased your messages", []):
        relay = await enter(ngircd.port, "relay", user=user)
        await relay.say("<una> !forget")
        await relay.expect(":rarm!", ":una: ", reply)
        assert texts(config) == left
        await relay.quit()


@pytest.mark.parametrize("server", ["ngircd", "inspircd"])
async def test_a_waiting_answer_does_not_go_to_the_nicks_next_holder(
    request, tmp_path, enter, channel, monkeypatch, server
):
    port = request.getfixturevalue(server).port
    witness = await enter(port, "witness")
    async with running(write_config(tmp_path, irc_table(port, channel))) as bot:
        await witness.expect(":rarm!", "JOIN")
        network = bot.bot.networks[0]
        asker = await enter(port, "asker", join=False, user="asker")
        with monkeypatch.context() as patch:
            patch.setattr(network._sender.pace, "wait", lambda _: 1)
            asker.send("PRIVMSG rarm :how do I reset my password?")
            await until(lambda: len(network._queue))
            await asker.quit()
            stranger = await enter(port, "asker", join=False, user="other")
        await until(lambda: not network._queue)
        assert "Open Settings" in await in_private(stranger, "how do I change my username?")
    assert len(stranger.heard_from()) == 1


async def test_behind_znc_an_accounts_opt_out_holds(tmp_path, inspircd, enter, channel, request):
    async def log_in(person):
        person.send("PRIVMSG NickServ :IDENTIFY zoe a-long-password")
        await person.expect("NickServ", "accepted")

    witness = await enter(inspircd.port, "witness")
    znc = request.getfixturevalue("znc")
    await witness.expect(":rarm!", "JOIN")
    (tmp_path / "password").write_text(znc.password)
    config = write_config(tmp_path, irc_table(znc.port, channel, password_file="password"))
    zoe = await enter(inspircd.port, "zoe")
    await zoe.register("a-long-password")
    async with running(config) as bot:
        await until(lambda: "zoe" in bot.members(channel))
        assert (await bot.hears(zoe, "by WHOX")).account == "zoe"
        await in_private(zoe, "!optout")

        joining = await enter(inspircd.port, "laptop", join=False, user="laptop")
        await log_in(joining)
        joining.channel = channel
        await joining.join()
        await joining.say("secret, by extended-join")
        await in_private(joining, "!privacy")

        late = await enter(inspircd.port, "phone", user="phone")
        await log_in(late)
        await late.say("secret, by account-notify")
        await in_private(late, "!privacy")

    replayed = await enter(inspircd.port, "tablet", user="tablet")
    await log_in(replayed)
    await replayed.say("secret, in the playback")
    await witness.expect("in the playback")
    await witness.say("public, in the playback")
    await replayed.expect("public")
    async with running(config) as bot:
        await bot.decision("public, in the playback")
    assert "by WHOX" in texts(config)
    assert "secret" not in repr(stored(config))
