"""`check`, SIGHUP, and the health and metrics endpoints."""

import asyncio
import json
import signal
import subprocess

import pytest

from support.hosts import request
from support.matrix import matrix_table
from support.running import COMMAND, FAQ, irc_table, rarm_bot, running, table, until, write_config
from support.servers import HOST, NgIrcd, free_port

pytestmark = pytest.mark.server
QUESTION = "rarm: how do I reset my password?"


async def test_check_passes_without_joining_and_names_each_fix(
    tmp_path, inspircd, synapse, register, enter, channel
):
    alice, account = await enter(inspircd.port, "alice"), await register(synapse, "rarm")
    good = irc_table(inspircd.port, channel), matrix_table(tmp_path, synapse, account, [])
    done = await asyncio.to_thread(rarm_bot, "check", "--config", write_config(tmp_path, *good))
    assert (done.returncode, done.stdout.count("ok  ")) == (0, 7), done.stdout + done.stderr
    assert not any(line.startswith(":rarm!") for line in alice.transcript)

    bad = (
        table("[model]", encoder="missing"),
        table("[responders.llm]", kind="openai", url=f"http://{HOST}:{free_port()}/v1", model="m"),
        table("[responders.odd]", kind="oracle"),
        irc_table(free_port(), channel, name="down"),
        irc_table(inspircd.port, channel, sasl="plain", sasl_password_file="password"),
        matrix_table(tmp_path, synapse, account, ["#none:localhost"]),
    )
    done = await asyncio.to_thread(rarm_bot, "check", "--config", write_config(tmp_path, *bad))
    failures = [line for line in done.stdout.splitlines() if line.startswith("FAILED")]
    fixes = (
        "hf download",
        "hf download",
        "check host and port",
        "SASL",
        "check rooms",
        "check url",
        "install its package",
    )
    assert [fix in line for fix, line in zip(fixes, failures, strict=True)] == [True] * 7, failures
    assert done.returncode == 1


async def test_sighup_reloads_the_faq_and_the_channel_settings(tmp_path, ngircd, channel, enter):
    alice, network = await enter(ngircd.port, "alice"), irc_table(ngircd.port, channel)
    config = write_config(tmp_path, network, table(f'[irc.channel."{channel}"]', mode="observe"))
    bot = await asyncio.create_subprocess_exec(*COMMAND, "--config", config, stderr=subprocess.PIPE)

    async def reload(faq, expected):
        speaking = table(f'[irc.channel."{channel}"]', mode="inferred")
        write_config(tmp_path, network, speaking, faq=faq)
        bot.send_signal(signal.SIGHUP)
        await asyncio.wait_for(bot.stderr.readuntil(expected), 60)
        await alice.say(QUESTION)
        return await alice.answer()

    try:
        await asyncio.wait_for(bot.stderr.readuntil(b"joined"), 120)
        assert "new link" in await reload(FAQ.replace("reset link", "new link"), b"Reloaded")
        assert "new link" in await reload("[[entry]]", b"Not reloaded")
    finally:
        bot.terminate()
        assert await bot.wait() == 0


async def test_a_sighup_during_start_up_is_not_lost(tmp_path, ngircd, channel, enter):
    alice = await enter(ngircd.port, "alice")
    network = irc_table(ngircd.port, channel)
    config = write_config(tmp_path, table("[bot]", mode="observe"), network)
    bot = await asyncio.create_subprocess_exec(*COMMAND, "--config", config, stderr=subprocess.PIPE)
    try:
        await until((tmp_path / "rarm.db").exists)  # the config is read, but not the models
        write_config(tmp_path, table("[bot]", mode="inferred"), network)
        bot.send_signal(signal.SIGHUP)
        await asyncio.wait_for(bot.stderr.readuntil(b"Reloaded"), 120)
        await alice.expect(":rarm!", "JOIN")
        await alice.say(QUESTION)
        assert "reset link" in await alice.answer()
    finally:
        bot.terminate()
        assert await bot.wait() == 0


async def test_health_shows_a_deleted_database(tmp_path, ngircd, channel, caplog):
    port = free_port()
    config = write_config(
        tmp_path, table("[monitoring]", port=port), irc_table(ngircd.port, channel)
    )
    async with running(config) as bot:
        await until(lambda: bot.bot.networks[0].connected)
        (tmp_path / "rarm.db").rename(tmp_path / "elsewhere")
        status, text = await asyncio.to_thread(request, f"http://{HOST}:{port}/health")
        assert status == 503
        assert json.loads(text)["store"] is False
        assert "rarm.db was deleted" in json.loads(text)["error"]
        await bot.bot.jobs.watch_the_file()
        assert "rarm.db was deleted" in caplog.text
        (tmp_path / "elsewhere").rename(tmp_path / "rarm.db")
        assert (await asyncio.to_thread(request, f"http://{HOST}:{port}/health"))[0] == 200


async def test_health_and_metrics(tmp_path, channel, enter):
    port = free_port()
    url = f"http://{HOST}:{port}"
    with NgIrcd() as server:
        alice = await enter(server.port, "alice")
        async with running(
            write_config(
                tmp_path, table("[monitoring]", port=port), irc_table(server.port, channel)
            )
        ) as bot:
            await alice.expect(":rarm!", "JOIN")
            await bot.hears(alice, QUESTION)
            assert (await asyncio.to_thread(request, f"{url}/health"))[0] == 200
            assert set((await asyncio.to_thread(request, f"{url}/metrics"))[1].splitlines()) >= {
                'rarm_messages_total{network="test"} 2.0',
                'rarm_verdicts_total{basis="explicit"} 2.0',
                'rarm_answers_total{responder="faq"} 1.0',
                'rarm_latency_seconds_count{until="answer"} 1.0',
                'rarm_queue_depth{queue="models"} 0.0',
            }
            server.stop()
            await until(lambda: not bot.bot.networks[0].connected)
            status, text = await asyncio.to_thread(request, f"{url}/health")
            assert (status, json.loads(text)["networks"]) == (503, {"test": False})
