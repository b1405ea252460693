"""What commit 7d9b2d3 stored still opens whole. Its code made the files in 7d9b2d3/."""

import json
import lzma
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from rarm.bot.config import read_config
from rarm.bot.store import Store
from rarm.model import Tracker
from support.chat import chat
from support.records import add, heard, stored_rows
from support.running import irc_table, table, write_config

FILES = Path(__file__).with_name("7d9b2d3")


def rows(name):
    return [json.loads(row) for row in (FILES / name).read_text("utf-8").splitlines()]


def tables(database):
    """Each table's rows, as dictionaries."""
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {
            name: [dict(row) for row in connection.execute(f"SELECT * FROM {name}")]
            for [name] in names.fetchall()
            if name != "alembic_version"
        }


@pytest.fixture
def database(tmp_path):
    return shutil.copyfile(FILES / "rarm.sqlite", tmp_path / "rarm.db")


@pytest.fixture
def config(database):
    keys = table("[store]", retention_days=36500), irc_table(1, "#help")
    return read_config(write_config(database.parent, *keys))


@pytest.fixture
def store(config):
    with closing(Store(config.store)) as store:
        yield store


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    path = tmp_path_factory.mktemp("released") / "weights.safetensors"
    path.write_bytes(lzma.decompress((FILES / "weights.safetensors.xz").read_bytes()))
    return path


def test_the_migrations_keep_every_stored_value(database, config):
    before = tables(database)
    Store(config.store).close()
    after = tables(database)
    for name, old_rows in before.items():
        for old, new in zip(old_rows, after[name], strict=True):
            assert old.items() <= new.items(), name


@pytest.mark.parametrize(("network", "export"), [("test", "irc.jsonl"), ("home", "matrix.jsonl")])
def test_its_channels_export_the_same(store, network, export):
    expected = rows(export)
    exported = stored_rows(store, expected[0]["channel"], network)
    for old, new in zip(expected, exported, strict=True):
        assert old.items() <= new.items()


def test_its_opt_outs_still_hold(store):
    add(store, heard("a secret", "cy"), heard("no secret", "ann"), network="test")
    texts = [row["text"] for row in stored_rows(store, "#help", "test")]
    assert "a secret" not in texts
    assert "no secret" in texts


def test_its_lessons_and_its_mutes_still_hold(store):
    add(store, heard("hello", "ann"), network="test")
    [post] = store.undecided(["test"], 9)
    assert [lesson.answer for lesson in store.lessons.of(post.channel)] == ["On the wiki."]
    assert ("ignored", "bob") in {(mute.kind, mute.person) for mute in store.mutes()}


@pytest.mark.parametrize("tuned", [True, False])
def test_its_weights_give_the_same_verdicts(weights, tuned):
    tracker = Tracker(weights=weights, device="cpu", tuned=tuned)
    assert ("onnx" in type(tracker.encoder).__module__) == tuned
    messages, _ = chat(24, people=4)
    messages = [replace(message, bot="user1x") for message in messages]
    verdicts = [*tracker.observe_all("#", messages), *tracker.hindsight(messages)]
    for verdict, old in zip(verdicts, rows("verdicts.jsonl"), strict=True):
        old["confidence"] = pytest.approx(old["confidence"], abs=0.002)
        # The rules for these are no part of the weights.
        del old["conversation"]
        if (old["addressee"], old["basis"]) == ("user1x", "explicit"):
            del old["reply_to"]
        new = verdict.as_dict()
        assert {key: new[key] for key in old} == old
