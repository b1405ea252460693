"""The bot and its commands with a site's address as their docs."""

import asyncio
import os

import pytest

from rarm.bot.config import read_config
from rarm.bot.operations.check import checks
from rarm.bot.responders.knowledge.sites import fetching
from rarm.bot.responders.knowledge.sites.copy import copy_path
from rarm.model import RarmError
from support.offline import offline
from support.running import write_config
from support.sites import serving, write_files

QUESTION = "rarm: how do I tune the harp?"


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "PAUSE_SECONDS", 0)
    publish(tmp_path, "Turn the pins.")
    with serving(tmp_path / "site") as server:
        server.key = f'docs = "{server.url}"'
        yield server


def publish(folder, text, modified=0):
    write_files(folder, {"site/index.html": f'<h1 id="tune">Tuning the harp</h1><p>{text}'})
    os.utime(folder / "site/index.html", (modified, modified))


async def test_the_bot_answers_while_its_docs_are_indexed(tmp_path, tracker, site):
    async with offline(tmp_path, tracker) as bot:
        site.open.clear()
        reload = asyncio.create_task(bot.bot.reload(write_config_with(tmp_path, site.key)))
        while not site.asked:
            await asyncio.sleep(0.01)
        assert "reset link" in (await bot.says("rarm: how do I reset my password?")).answer
        assert (await bot.says("!help")).answer
        site.open.set()
        await reload
        assert f"Turn the pins. {site.url}/#tune" in (await bot.says(QUESTION, "bob")).answer


def write_config_with(folder, key):
    config = folder / "bot.toml"
    config.write_text(config.read_text().replace("[responder]", f"[responder]\n{key}"))
    return config


async def test_a_site_is_asked_again_only_after_a_day_or_a_reload(tmp_path, tracker, site, caplog):
    async with offline(tmp_path, tracker, responder=site.key):
        site.asked.clear()
    async with offline(tmp_path, tracker, responder=site.key) as bot:
        assert "pins" in (await bot.says(QUESTION)).answer
        assert site.asked == []
        publish(tmp_path, "Use a key.", modified=100)
        await bot.bot.reload(tmp_path / "bot.toml")
        assert "a key" in (await bot.says(QUESTION, "bob")).answer

        os.utime(copy_path(site.url), (0, 0))
        site.replies["*"] = 503, {}, b""
        await bot.bot.indexer.catch_up()
        assert "status 503. Going on with the copy" in caplog.text
        site.replies.clear()
        publish(tmp_path, "Ask a tuner.", modified=200)
        await bot.bot.indexer.catch_up()
        assert "a tuner" in (await bot.says(QUESTION, "amy")).answer


@pytest.mark.parametrize(
    ("path", "anchor", "fault"),
    [("", "tune", None), ("", "other", "no such anchor"), ("/old", "tune", "status 404")],
)
def test_check_reports_dead_links(tmp_path, site, path, anchor, fault):
    write_files(tmp_path, {"docs/index.md": f"# Tuning {{#{anchor}}}\n\nTurn the pins."})
    keys = f'docs = "docs"\ndocs_url = "{site.url}{path}/{{page}}/"'
    steps = checks(read_config(write_config(tmp_path, responder=keys)))
    next(attempt for name, attempt in steps if name == "FAQ and docs")()
    name, attempt = next(steps)
    assert name == "1 of the docs' links"
    if fault:
        with pytest.raises(RarmError, match=f"{site.url}{path}/#{anchor} .*{fault}"):
            attempt()
    else:
        attempt()
        assert site.asked == ["/"]


@pytest.mark.parametrize("address", ["ftp://a/", "https://ann:secret@a/", "https://a/{page}"])
def test_a_bad_address_is_refused(tmp_path, address):
    with pytest.raises(RarmError, match="not a site's address") as refusal:
        read_config(write_config(tmp_path, responder=f'docs = "{address}"'))
    assert "secret" not in str(refusal.value)
