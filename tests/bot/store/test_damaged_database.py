"""A damaged database is refused in one line, and let go of."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import Engine, event, text
from sqlalchemy.exc import DBAPIError

from rarm.bot.config import StoreConfig, read_config
from rarm.bot.operations.check import checks
from rarm.bot.store import Store
from rarm.bot.store.faults import explain, is_damage
from rarm.model import RarmError
from support.records import add, heard
from support.running import rarm_bot

PAGE = 4096
ADVICE = r"^the database is damaged \(.*restore a backup.*\.dump.*$"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "bot.toml").touch()
    with closing(Store(read_config(tmp_path / "bot.toml").store)) as store:
        add(store, *(heard(f"secret {n}", event_id=f"event-{n:03}") for n in range(200)))
    run(tmp_path / "rarm.db", "VACUUM")  # so that every page is in use
    return tmp_path / "rarm.db"


def run(file, sql):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(sql).fetchall()


def check(file):
    dict(checks(read_config(file.with_name("bot.toml"))))["store"]()


def misfile_an_index_entry(file):
    [(page,)] = run(file, "SELECT rootpage FROM sqlite_master WHERE name = 'messages_time'")
    data = bytearray(file.read_bytes())
    data[page * PAGE - 10] ^= 1
    file.write_bytes(data)


def test_check_finds_any_ruined_page(file):
    check(file)
    whole = file.read_bytes()
    for start in range(0, len(whole), PAGE):
        file.write_bytes(whole[:start] + b"\xff" * PAGE + whole[start + PAGE :])
        with pytest.raises(RarmError, match=ADVICE):
            check(file)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:47] + b"\x09" + data[48:],
        lambda data: data.replace(b"secret 77", b"secret \xff7"),
        lambda data: data.replace(b"event-077", b"event-977", 1),
        lambda data: data.replace(b"CREATE TABLE", b"CREATE \xffABLE"),
        lambda data: data.replace(b"called_name", b"called_nbme"),
    ],
    ids=["cut short", "header", "text", "key", "schema", "column"],
)
def test_check_finds_small_damage_and_quotes_no_message(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(RarmError, match=ADVICE) as refusal:
        check(file)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("change", ["time = '2O26'", "reason = 'fgr_room'", "text = x'6869'"])
def test_check_finds_an_impossible_value(file, change):
    run(file, f"UPDATE messages SET {change} WHERE id = 77")
    with pytest.raises(RarmError, match=ADVICE):
        check(file)


@pytest.mark.parametrize("command", [["export"], ["forget", "alice"]])
def test_commands_do_not_trust_a_damaged_index(file, command):
    misfile_an_index_entry(file)
    done = rarm_bot(*command, "--config", file.with_name("bot.toml"))
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout, ".dump" in line) == (1, "", True)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file.write_bytes(b"no database" * 1000),
        lambda file: run(file, "UPDATE alembic_version SET version_num = 'future'"),
        lambda file: run(file, "DELETE FROM alembic_version"),
    ],
    ids=["no database", "newer", "failed migration"],
)
def test_a_refused_database_is_let_go_of(file, spoil):
    spoil(file)
    opened = []

    def connect(dialect, _, arguments, options):
        opened.append(dialect.connect(*arguments, **options))
        return opened[-1]

    event.listen(Engine, "do_connect", connect)
    try:
        with pytest.raises(RarmError):
            Store(StoreConfig(url=f"sqlite:///{file}"))
    finally:
        event.remove(Engine, "do_connect", connect)
    [connection] = opened
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        connection.execute("SELECT 1")


def test_a_refused_write_is_no_damage(store):
    with pytest.raises(DBAPIError) as refusal, store.transaction() as session:
        session.execute(text("INSERT INTO channels (name) VALUES (NULL)"))
    assert not is_damage(refusal.value)
    assert str(explain(refusal.value)).startswith("cannot use the database")
