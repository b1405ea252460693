"""What an IRC server refuses: it is tried again, logged, and shown by /health and `check`."""

import asyncio
import json

import pytest

from support.hosts import request
from support.running import irc_table, rarm_bot, running, stored, table, until, write_config
from support.scripted_irc import WELCOME, ScriptedIrc
from support.servers import HOST, free_port

pytestmark = pytest.mark.server
BANNED = {"USER": [":irc.test 465 rarm :No bots, please", "ERROR :Closing link"]}


async def health(port):
    status, text = await asyncio.to_thread(request, f"http://{HOST}:{port}/health")
    return status, json.loads(text)["refusals"]["test"]


async def test_a_login_outlasts_services_going_down_and_a_ban(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("SASL", "open-sesame")
    sasl = {
        "USER": [],
        "CAP LS": [":irc.test CAP * LS :sasl"],
        "CAP REQ": [":irc.test CAP * ACK :sasl"],
        "AUTHENTICATE PLAIN": ["AUTHENTICATE +"],
        "CAP END": WELCOME,
    }
    down = sasl | {"AUTHENTICATE": [":irc.test 906 * :SASL authentication aborted"]}
    up = sasl | {"AUTHENTICATE": [":irc.test 903 * :SASL authentication successful"]}
    async with ScriptedIrc(down, BANNED, up) as server:
        network = irc_table(server.port, "#help", sasl="plain", sasl_password_env="SASL")
        async with running(write_config(tmp_path, network)) as bot:
            await until(lambda: "465: No bots, please" in bot.bot.networks[0].refusals)
            await until(lambda: "JOIN #help" in server.received)
            assert bot.bot.networks[0].refusals == []
    assert "906: SASL authentication aborted" in caplog.text


async def test_health_lists_real_refusals_while_they_hold(tmp_path, inspircd, channel, enter):
    alice, port = await enter(inspircd.port, "alice"), free_port()
    tables = table("[monitoring]", port=port), irc_table(inspircd.port, channel)
    async with running(write_config(tmp_path, *tables)) as bot:
        await alice.expect(":rarm!", "JOIN")
        alice.send(f"MODE {channel} +m")
        await alice.say("!help")
        await until(lambda: bot.bot.networks[0].refusals)
        assert (await bot.decision("!help")).reason == "unsent"
        status, refusals = await health(port)
        assert status == 200
        assert any(words.startswith(f"404 {channel}: You cannot send") for words in refusals)

        alice.send(f"MODE {channel} -m")
        await alice.say("rarm: how do I delete my account?")
        await alice.expect(":rarm!", "Write to support")
        assert not any(words.startswith("404") for words in (await health(port))[1])


async def test_any_refusal_is_logged_and_listed(tmp_path, caplog):
    numerics = 479, 480, 520, 415, 486, 716, 599, 926
    lines = [f":irc.test {numeric} rarm #help :Not today" for numeric in numerics]
    lines.append(":irc.test FAIL JOIN ACCOUNT_REQUIRED #help :Log in first")
    expected = [f"{numeric} #help: Not today" for numeric in numerics]
    expected.append("FAIL JOIN ACCOUNT_REQUIRED #help: Log in first")
    async with ScriptedIrc({"JOIN": lines}) as server:
        port = free_port()
        tables = table("[monitoring]", port=port), irc_table(server.port, "#help")
        async with running(write_config(tmp_path, *tables)):
            await until(lambda: all(words in caplog.text for words in expected))
            assert await health(port) == (200, expected)


async def test_a_wave_of_newcomers_leaves_targets_for_the_answers(tmp_path):
    targets = set()

    def solanum(line):
        target = line.split()[1]
        if len(targets | {target}) > 10:
            return [f":irc.test 707 rarm {target} :Targets changing too fast, message dropped"]
        targets.add(target)
        return []

    script = {"JOIN": [":rarm!r@h JOIN #help"], "NOTICE": solanum, "PRIVMSG": solanum}
    async with ScriptedIrc(script) as server:
        tables = table("[bot]", newcomer_notice=True), irc_table(server.port, "#help")
        config = write_config(tmp_path, *tables)
        async with running(config) as bot:
            await until(lambda: bot.members("#help"))
            server.send(*(f":guest{number}!u@h JOIN #help" for number in range(12)))
            await until(lambda: len(targets) >= 5)
            server.send(":guest0!u@h PRIVMSG #help :!help")
            assert (await bot.decision("!help")).reason == "command"
            assert len(targets) == 6

            targets.remove("#help")
            targets.update(f"another client's {number}" for number in range(5))
            server.send(":guest1!u@h PRIVMSG #help :!help")
            await bot.decision("!help")
    assert [row["decision"] for row in stored(config)] == ["command", "own", "unsent"]


async def test_check_shows_refusals_and_joins_nothing(tmp_path, ngircd, channel, enter):
    squatter = await enter(ngircd.port, "rarm")
    async with ScriptedIrc(BANNED) as server:
        tables = irc_table(server.port, channel, name="banned"), irc_table(ngircd.port, channel)
        done = await asyncio.to_thread(
            rarm_bot, "check", "--config", write_config(tmp_path, *tables)
        )
    banned, _, taken = done.stdout.partition("ok      network test\n")
    assert "FAILED  network banned" in banned
    assert "the server refused: 465: No bots, please" in banned
    assert "the server refused: 433 rarm: Nickname already in use" in taken
    assert "does not tell who is logged in, so moderators matches nobody" in taken
    assert not any(line.startswith(":rarm_!") for line in squatter.transcript)


async def test_check_fails_on_a_nick_that_the_server_forbids(tmp_path, ngircd, channel):
    config = write_config(tmp_path, irc_table(ngircd.port, channel, nick="n" * 50))
    done = await asyncio.to_thread(rarm_bot, "check", "--config", config)
    assert "FAILED  network test: the server does not allow the nick" in done.stdout
