"""Deeply nested or damaged files and replies, and what a killed writer leaves behind."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from safetensors.numpy import save_file

from rarm.bot.config import ResponderConfig, read_config
from rarm.bot.config.current import CurrentConfig
from rarm.bot.export.folder import ExportFolder
from rarm.bot.networks.matrix.config import MatrixConfig
from rarm.bot.networks.matrix.login import Account
from rarm.bot.responders.http import Endpoint
from rarm.bot.responders.knowledge.faq import read_faq
from rarm.bot.responders.knowledge.pages import read_pages
from rarm.bot.store import Store
from rarm.chat.files import replacing
from rarm.chat.logs import read_log
from rarm.model import RarmError

DEEP = "[" * 100_000 + "]" * 100_000
WRITER = """
import pathlib, sys
from rarm.chat.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("begun")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("read", [read_config, read_faq])
@pytest.mark.parametrize(
    ("value", "problem"),
    [(DEEP, "too deeply"), ("{a=" * 5000, "too deeply"), ("9" * 5000, "too long")],
    ids=["lists", "tables", "number"],
)
def test_toml(tmp_path, read, value, problem):
    (tmp_path / "file.toml").write_text(f"entry = {value}")
    with pytest.raises(RarmError, match=problem):
        read(tmp_path / "file.toml")


def test_a_deep_row_of_json_lines_is_skipped(tmp_path):
    row = '{"time": "2026-01-01", "speaker": "ann", "text": "hi", "channel": %s}\n'
    values = '"#a"', DEEP, *("[" * n + "]" * n for n in range(800, 1000))
    (tmp_path / "log").write_text("".join(row % value for value in values))
    assert [message.line for message in read_log(tmp_path / "log")][:2] == [1, 3]


def test_a_deep_event_does_not_spoil_an_element_export(tmp_path):
    event = {"type": "m.room.message", "sender": "@ann:x", "origin_server_ts": 0}
    event["content"] = {"extra": "DEEP", "msgtype": "m.text", "body": "hi"}
    (tmp_path / "log").write_text(json.dumps({"messages": [event] * 2}).replace('"DEEP"', DEEP, 1))
    assert [message.text for message in read_log(tmp_path / "log")] == ["hi", "hi"]
    (tmp_path / "log").write_text('{"messages": ' + "[" * 100_000)
    with pytest.raises(RarmError, match="damaged or cut short"):
        read_log(tmp_path / "log")


async def test_a_responders_deep_reply():
    async def reply(_):
        return web.Response(text=DEEP)

    (app := web.Application()).router.add_post("/", reply)
    async with TestServer(app) as server:
        url = str(server.make_url("/"))
        endpoint = Endpoint(url, ResponderConfig(kind="webhook", url=url), "text")
        with pytest.raises(RarmError, match="too deeply"):
            await endpoint.post({}, [])


@pytest.mark.parametrize("text", [DEEP, "[]", '{"user_id": "@rarm:x"}', "\xff"], ids=len)
def test_a_damaged_device_file(tmp_path, monkeypatch, text):
    monkeypatch.setenv("PASSWORD", "unused")
    keys = {"name": "m", "homeserver": "http://127.0.0.1", "user_id": "@rarm:x"}
    config = MatrixConfig.model_validate(
        keys | {"password_env": "PASSWORD"}, context={"folder": tmp_path}
    )
    (account := Account(config)).state.path.mkdir(parents=True)
    (account.state.path / "device.json").write_text(text, "latin-1")
    with pytest.raises(RarmError, match="is damaged: restore it"):
        account.client()


@pytest.mark.parametrize("about", [None, *({"passages": x} for x in (DEEP, "[{}]", "[]"))])
def test_a_damaged_index_of_docs_is_made_anew(tmp_path, tracker, about):
    (tmp_path / "page.md").write_text("# Printing\n\nTurn the printer on first.")
    [first] = read_pages(tmp_path, tracker.embed)
    [cached] = filter(Path.is_file, Path(os.environ["XDG_CACHE_HOME"]).rglob("*"))
    save_file({"vectors": np.ones((2, 3), np.float16)}, cached, about)
    [again] = read_pages(tmp_path, tracker.embed)
    assert again.passages == first.passages
    assert np.array_equal(again.vectors, first.vectors)


@contextmanager
def writing(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, path], **pipes) as writer:
        writer.stdout.readline()
        yield writer


def test_the_next_write_clears_up_after_a_killed_writer_only(tmp_path):
    (tmp_path / "download.partial").touch()
    with writing(tmp_path / "live"):
        with writing(tmp_path / "killed") as writer:
            writer.kill()
        assert (tmp_path / "killed.partial").exists()
        with replacing(tmp_path / "next") as partial:
            partial.touch()
    assert {path.name for path in tmp_path.iterdir()} == {"download.partial", "live", "next"}


def test_the_hourly_job_clears_the_export_folder(tmp_path):
    (tmp_path / "bot.toml").touch()
    config = read_config(tmp_path / "bot.toml")
    (folder := config.export.folder).mkdir()
    live, killed, older = (folder / f"net-help-2026-01-01-{digit * 32}.html" for digit in "abc")
    with closing(Store(config.store)) as store, writing(live):
        with writing(killed) as writer:
            writer.kill()
        Path(f"{older}.partial").touch()  # earlier releases took no lock
        ExportFolder(CurrentConfig(config, []), store).clear([], datetime.now(UTC))
    assert list(folder.iterdir()) == [live]
