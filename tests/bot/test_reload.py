"""A reload loses nothing, and refuses what start-up would."""

import asyncio
import socket
import threading
from datetime import UTC, datetime, timedelta

import pytest

from rarm.bot.operations import reloader
from support.offline import offline
from support.records import stored_rows
from support.running import irc_table, table, write_config

NETWORK = irc_table(1, "#help", name="net")
CAREFUL = table("[store]", retention_days=365), table("[bot]", mode="observe")
REFUSED = {
    "no network": "",
    'irc "other"': irc_table(1, "#help", name="other"),
    'irc "more", irc "net"': f"{NETWORK}\n{irc_table(1, '#help', name='more')}",
    "store.url": f"{NETWORK}\n{table('[store]', url='sqlite:///other.db')}",
    "RARM_UNSET": irc_table(1, "#help", name="net", password_env="RARM_UNSET"),
    "faq.toml": f"{NETWORK}\n{table('[model]', weights='faq.toml')}",
    "monitoring.port": f"{NETWORK}\n{table('[monitoring]', port='TAKEN')}",
}


async def say_long_ago(bot):
    await bot.says("an old line", time=datetime.now(UTC) - timedelta(days=100))


async def assert_still_careful(bot):
    await bot.bot.jobs.apply_retention()
    assert [row["text"] for row in stored_rows(bot.store)] == ["an old line"]
    await bot.says("rarm: how do I reset my password?")
    assert bot.answers() == []


@pytest.mark.parametrize("cause", REFUSED)
async def test_a_refused_file_changes_nothing(tmp_path, tracker, caplog, cause):
    config = tmp_path / "bot.toml"
    async with offline(tmp_path, tracker, *CAREFUL) as bot:
        await say_long_ago(bot)
        with socket.create_server(("127.0.0.1", 0)) as taken:
            config.write_text(REFUSED[cause].replace('"TAKEN"', str(taken.getsockname()[1])))
            await bot.bot.reload(config)
        [message] = caplog.messages
        assert message.startswith("Not reloaded")
        assert cause in message
        await assert_still_careful(bot)


async def test_a_channel_that_is_taken_off_the_list_keeps_its_table(tmp_path, tracker):
    own = table('[irc.channel."#help"]', mode="observe", retention_days=365)
    async with offline(tmp_path, tracker) as bot:
        await bot.bot.reload(write_config(tmp_path, NETWORK, own))
        await say_long_ago(bot)
        for _ in range(2):
            await bot.bot.reload(write_config(tmp_path, irc_table(1, "#other", name="net")))
        await assert_still_careful(bot)


async def test_the_keys_that_wait_for_a_restart_are_named(tmp_path, tracker, caplog):
    network = irc_table(1, "#other", name="net")
    monitoring = table("[monitoring]", host="::1")
    async with offline(tmp_path, tracker) as bot:
        await bot.bot.reload(write_config(tmp_path, *CAREFUL, NETWORK))
        assert "restart" not in caplog.text
        await bot.bot.reload(write_config(tmp_path, *CAREFUL, monitoring, network))
        assert caplog.messages == [
            'These keys change only on a restart: monitoring.host, irc "net".channels'
        ]


async def test_a_shorter_retention_warns_and_waits_an_hour(tmp_path, tracker, caplog):
    async with offline(tmp_path, tracker, *CAREFUL) as bot:
        await say_long_ago(bot)
        await bot.says("a new line")
        await bot.bot.reload(write_config(tmp_path, NETWORK))
        assert "will delete 1 of the stored lines in an hour" in caplog.text
        assert len(stored_rows(bot.store)) == 2
        wait = bot.bot.jobs._retention.next_run_time - datetime.now(UTC)
        assert timedelta(minutes=55) < wait <= timedelta(hours=1)
        await bot.bot.jobs.apply_retention()
        assert [row["text"] for row in stored_rows(bot.store)] == ["a new line"]


async def test_other_bots_respect_a_longer_retention_at_once(tmp_path, tracker):
    async with offline(tmp_path, tracker) as bot:
        await say_long_ago(bot)
        await bot.bot.reload(write_config(tmp_path, *CAREFUL, NETWORK))
        bot.store.retention.purge(datetime.now(UTC), {})  # as another bot on this database does
        await assert_still_careful(bot)


async def test_two_reloads_apply_in_order(tmp_path, tracker, monkeypatch):
    reading = threading.Event()
    overtaken = threading.Event()

    def slow_at_first(_):
        if not reading.is_set():
            reading.set()
            overtaken.wait(30)
        return {}

    monkeypatch.setattr(reloader, "build_responders", slow_at_first)
    async with offline(tmp_path, tracker) as bot:
        config = write_config(tmp_path, table("[bot]", prefix="."), NETWORK)
        first = asyncio.create_task(bot.bot.reload(config))
        await asyncio.to_thread(reading.wait, 30)
        write_config(tmp_path, table("[bot]", prefix="?"), NETWORK)
        second = asyncio.create_task(bot.bot.reload(config))
        await asyncio.wait([second], timeout=1)
        overtaken.set()
        await asyncio.gather(first, second)
        assert bot.bot.current.config.bot.prefix == "?"


@pytest.mark.parametrize("header", ["[bot]", '[irc.channel."#help"]'])
async def test_only_a_stated_mode_loosens_one(tmp_path, tracker, caplog, header):
    async with offline(tmp_path, tracker) as bot:
        await bot.bot.reload(write_config(tmp_path, NETWORK, table(header, mode="observe")))
        for _ in range(2):
            await bot.bot.reload(write_config(tmp_path, NETWORK))
        assert 'stays in mode "observe"' in caplog.text
        await bot.says("rarm: how do I reset my password?")
        assert bot.answers() == []
        await bot.bot.reload(write_config(tmp_path, NETWORK, table(header, mode="named")))
        assert '#help goes from mode "observe" to "named"' in caplog.text
        await bot.says("rarm: how do I reset my password?")
        assert len(bot.answers()) == 1
