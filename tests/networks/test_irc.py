"""Logging in to real IRC servers, and staying there."""

import asyncio
import logging
import signal
import ssl

import pytest

from rarm.model import RarmError
from support.running import irc_table, running, stored, table, until, write_config
from support.servers import NgIrcd, free_port, make_certificate

pytestmark = pytest.mark.server
QUESTION = "how do I reset my password?"


def over_tls(server, channel, **keys):
    return irc_table(server.tls_port, channel, tls=True, ca_file=server.ca_file, **keys)


async def test_sasl_plain_bot_mode_and_contact(
    tmp_path, inspircd, channel, enter, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    owner = await enter(inspircd.port, "plainbot", join=False)
    await owner.register("open-sesame")
    await owner.quit()
    monkeypatch.setenv("SASL", "open-sesame")
    network = over_tls(inspircd, channel, nick="plainbot", sasl="plain", sasl_password_env="SASL")
    alice = await enter(inspircd.port, "alice")
    async with running(write_config(tmp_path, table("[bot]", contact="Dee"), network)):
        await alice.expect(":plainbot!", "JOIN")
        alice.send("WHOIS plainbot")
        await alice.expect(" 318 ")
    whois = "\n".join(alice.transcript)
    assert "plainbot plainbot :is logged in as" in whois
    assert "is a bot" in whois
    assert "run by Dee" in whois
    assert "open-sesame" not in caplog.text
    assert "AUTHENTICATE" not in caplog.text


async def test_a_certificate_logs_in_with_sasl_or_alone(tmp_path, inspircd, channel, enter):
    certificate = make_certificate(tmp_path, "client")
    context = ssl.create_default_context(cafile=inspircd.ca_file)
    context.load_cert_chain(certificate)
    owner = await enter(inspircd.tls_port, "certbot", join=False, tls=context)
    await owner.register("open-sesame")
    owner.send("PRIVMSG NickServ :CERT ADD")
    await owner.expect("NickServ", "added")
    await owner.quit()
    alice = await enter(inspircd.port, "alice")
    for keys in {"sasl": "external"}, {}:
        network = over_tls(inspircd, channel, nick="certbot", certificate_file=certificate, **keys)
        async with running(write_config(tmp_path, network)):
            await alice.expect(":certbot!", "JOIN")
            alice.send("WHOIS certbot")
            await alice.expect("certbot :is logged in as")
        await alice.expect(":certbot!", "QUIT")


async def test_a_failed_login_stops_that_network_and_a_dead_one_holds_up_nothing(
    tmp_path, inspircd, ngircd, channel, enter, monkeypatch, caplog
):
    monkeypatch.setenv("SASL", "wrong")
    refused = over_tls(inspircd, channel, name="refused", sasl="plain", sasl_password_env="SASL")
    dead = irc_table(free_port(), channel, name="dead")
    alice, witness = await enter(ngircd.port, "alice"), await enter(inspircd.port, "witness")
    async with running(
        write_config(tmp_path, refused, dead, irc_table(ngircd.port, channel))
    ) as bot:
        await until(lambda: "refused: stopped: SASL PLAIN was refused" in caplog.text)
        await until(lambda: caplog.text.count("dead: 127.0.0.1") >= 2)
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, f"rarm: {QUESTION}")
        assert "reset link" in await alice.answer()
    assert not any("rarm" in line for line in witness.transcript)


async def test_certificates_are_verified(tmp_path, inspircd, channel, caplog):
    async with running(write_config(tmp_path, irc_table(inspircd.tls_port, channel, tls=True))):
        await until(lambda: "untrusted certificate" in caplog.text)


async def test_server_passwords_and_channel_keys(tmp_path, channel, enter, monkeypatch, caplog):
    monkeypatch.setenv("KEY", "knock-knock")
    keyed = table(f'[irc.channel."{channel}"]', key_env="KEY")
    with NgIrcd(password="swordfish") as server:
        config = write_config(tmp_path, irc_table(server.port, channel, password_env="PASS"), keyed)
        alice = await enter(server.port, "alice", "PASS swordfish")
        alice.send(f"MODE {channel} +k knock-knock")
        await alice.expect("MODE", "+k")
        monkeypatch.setenv("PASS", "swordfish")
        async with running(config):
            await alice.expect(":rarm!", "JOIN")

        monkeypatch.setenv("PASS", "wrong")
        with pytest.raises(RarmError, match="no network is left"):
            async with running(config) as bot:
                await until(bot.task.done)
        assert "the server password was refused" in caplog.text


async def test_it_follows_its_real_nick_and_regains_the_wanted_one(
    tmp_path, ngircd, channel, enter
):
    squatter, alice = await enter(ngircd.port, "rarm"), await enter(ngircd.port, "alice")
    async with running(write_config(tmp_path, irc_table(ngircd.port, channel))) as bot:
        await alice.expect(":rarm_!", "JOIN")
        assert (await bot.hears(alice, f"rarm: {QUESTION}")).reason == "for_other"
        await bot.hears(alice, f"rarm_: {QUESTION}")
        assert "reset link" in await alice.answer("rarm_")
        await squatter.quit()
        await alice.expect(":rarm_!", "NICK :rarm")
        await bot.hears(alice, "rarm: how do I delete my account?")
        assert "support" in await alice.answer()


async def test_a_conversation_survives_a_rename(tmp_path, ngircd, channel, enter):
    alice = await enter(ngircd.port, "alice")
    async with running(write_config(tmp_path, irc_table(ngircd.port, channel))) as bot:
        await alice.expect(":rarm!", "JOIN")
        await bot.hears(alice, f"rarm: {QUESTION}")
        await alice.answer()
        alice.send("NICK ally")
        alice.nick = "ally"
        await bot.hears(alice, "thanks, and how do I change my username?")
        assert "Settings" in await alice.answer()


async def test_it_rejoins_after_a_kick_and_takes_replayed_history_as_context(
    tmp_path, inspircd, channel, enter
):
    alice = await enter(inspircd.port, "alice")
    alice.send(f"MODE {channel} +H 20:1h")
    await alice.say("rarm: how do I delete my account?")
    config = write_config(tmp_path, irc_table(inspircd.port, channel))
    async with running(config) as bot:
        assert (await bot.decision("rarm: how do I delete my account?")).reason == "stale"
        await bot.hears(alice, f"rarm: {QUESTION}")
        await alice.answer()
        alice.send(f"KICK {channel} rarm")
        await alice.say("!help")
        await alice.expect(":rarm!", "JOIN")
        assert (await bot.decision("!help")).reason == "stale"
    assert [row["decision"] for row in stored(config)] == ["stale", "named", "own", "stale"]


async def test_a_silent_server_is_given_up_on(tmp_path, channel, caplog):
    caplog.set_level(logging.INFO)
    with NgIrcd() as server:
        async with running(write_config(tmp_path, irc_table(server.port, channel, ping_seconds=1))):
            await until(lambda: "joined" in caplog.text)
            await asyncio.sleep(3)
            assert "ping timeout" not in caplog.text
            server.processes[0].send_signal(signal.SIGSTOP)
            try:
                await until(lambda: "ping timeout" in caplog.text)
            finally:
                server.processes[0].send_signal(signal.SIGCONT)
            await until(lambda: caplog.text.count("joined") == 2)


async def test_a_long_answer_arrives_whole_and_within_the_flood_limit(
    tmp_path, inspircd, channel, enter
):
    answer = "語" * 1400
    faq = f'[[entry]]\nquestions = ["{QUESTION}"]\nanswer = "{answer}"'
    network = irc_table(inspircd.strict_port, channel, send_seconds=0.4)
    alice = await enter(inspircd.port, "alice")
    async with running(write_config(tmp_path, network, faq=faq)):
        await alice.expect(":rarm!", "JOIN")
        await alice.say(f"rarm: {QUESTION}")
        parts = []
        while "".join(parts).count("語") < len(answer):
            parts.append(await alice.answer())
    assert parts[0].startswith(QUESTION)
    assert "".join(parts).removeprefix(QUESTION).lstrip() == answer
    assert len(parts) >= 13


async def test_colours_actions_encodings_relays_and_other_bots(tmp_path, inspircd, channel, enter):
    alice, relay, robot = [await enter(inspircd.port, nick) for nick in ("alice", "relay", "robot")]
    network = irc_table(inspircd.port, channel, relays=["Relay"], fallback_encoding="cp1251")
    async with running(write_config(tmp_path, network)) as bot:
        await alice.expect(":rarm!", "JOIN")
        await alice.say("\x01ACTION \x0304,01waves\x0f\x01")
        await bot.decision("waves")
        alice.send(f"PRIVMSG {channel} :привет".encode("cp1251"))
        await bot.decision("привет")

        assert (await bot.hears(alice, "<dee> hello")).speaker == "alice"
        await relay.say(f"<dee> rarm: {QUESTION}")
        await alice.expect(":rarm!", ":dee: how do I reset my password?")

        robot.send("MODE robot +B")
        assert (await bot.hears(robot, "rarm: hello")).reason == "automated"
        alice.send(f"NOTICE {channel} :rarm: hello again")
        assert (await bot.decision("rarm: hello again")).reason == "automated"


async def test_quoted_text_cannot_become_a_command(tmp_path, ngircd, channel, enter):
    alice = await enter(ngircd.port, "alice", join=False)
    async with running(write_config(tmp_path, irc_table(ngircd.port, channel))) as bot:
        await until(lambda: bot.members(channel))  # first in, so the bot is an operator
        alice.channel = channel
        await alice.join()
        await alice.say(f"\x10rTOPIC {channel} :x")
        await bot.hears(alice, "!whom")
        assert "TOPIC" in await alice.answer()
        alice.send(f"TOPIC {channel}")
        await alice.expect(" 331 ")  # there is still no topic
