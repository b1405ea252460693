"""Erased and expired text leaves the database's files, at any size and without a restart."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from rarm.bot.config import StoreConfig
from rarm.bot.networks.events import Redacted
from rarm.bot.store import Store, eraser, scrubbing
from rarm.bot.store.eraser import Eraser
from rarm.bot.store.scrubbing import Files
from support.records import add, heard, stored_rows

LONG_AGO = datetime.now(UTC) - timedelta(days=100)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(scrubbing, "QUICK_BYTES", 0)
    monkeypatch.setattr(eraser, "REST", 0)


def in_files(store):
    if store.engine.dialect.name == "sqlite":
        folder = Path(store.engine.url.database).parent
    else:
        with store.engine.connect() as connection:
            run = connection.exec_driver_sql
            run("CHECKPOINT")
            number = run("SELECT oid FROM pg_database WHERE datname = current_database()").scalar()
            folder = Path(run("SHOW data_directory").scalar(), "base", str(number))
    return b"".join(path.read_bytes() for path in folder.iterdir())


def analyse(store):
    """As PostgreSQL does unasked."""
    with store.engine.begin() as connection:
        connection.exec_driver_sql("ANALYZE")


@pytest.mark.parametrize("others", [0, 50], ids=["none left", "some left"])
async def test_expired_text_leaves_a_large_database(store, large, others):
    add(store, *(heard("secret", "zelda", time=LONG_AGO) for _ in range(300)))
    add(store, *(heard("harmless") for _ in range(others)))
    analyse(store)
    assert b"secret" in in_files(store)
    store.retention.purge(datetime.now(UTC), {})
    assert await Eraser(store).finish() is Files.clean
    files = in_files(store)
    assert b"secret" not in files
    assert b"zelda" not in files
    assert (b"harmless" in files) == bool(others)


async def test_a_large_database_is_rewritten_at_intervals_and_loses_no_line(store, large):
    lines = [heard(f"secret {number}") for number in range(2)]
    add(store, *lines)
    erasing = Eraser(store)
    add(store, Redacted(lines[0].place, lines[0].event_id))
    rewrite = asyncio.create_task(erasing.finish())
    said = 0
    while not rewrite.done():
        await store.run(add, store, heard("meanwhile"))
        said += 1
    assert rewrite.result() is Files.clean
    assert len(stored_rows(store)) == said + 1

    add(store, Redacted(lines[1].place, lines[1].event_id))
    assert await erasing.finish() is Files.stray_copies
    erasing._next_rewrite -= eraser.REWRITE_SECONDS
    assert await erasing.finish() is Files.clean
    assert b"secret" not in in_files(store)


@pytest.mark.server
def test_a_plain_owner_clears_postgresql_once_older_transactions_end(postgresql):
    name = f"test_{uuid4().hex}"
    with psycopg.connect(postgresql.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {name} LOGIN")
        connection.execute(f"CREATE DATABASE {name} OWNER {name}")
    url = postgresql.url(name)
    with closing(Store(StoreConfig(url=url.replace("rarm@", f"{name}@")))) as store:
        add(store, *(heard("secret", time=LONG_AGO) for _ in range(50)))
        analyse(store)
        with psycopg.connect(url) as backup:
            backup.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            backup.execute("SELECT 1")
            store.retention.purge(datetime.now(UTC), {})
            assert store.scrub() is Files.uncleared
        assert store.scrub() is Files.clean
    with closing(Store(StoreConfig(url=url))) as superuser:
        assert b"secret" not in in_files(superuser)


@pytest.mark.server
def test_a_role_that_cannot_clear_the_statistics_is_told(postgresql, caplog):
    name = f"test_{uuid4().hex}"
    with psycopg.connect(postgresql.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {name} LOGIN")
        connection.execute(f"CREATE DATABASE {name}")
    url = postgresql.url(name)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"GRANT CREATE ON SCHEMA public TO {name}")
    with closing(Store(StoreConfig(url=url.replace("rarm@", f"{name}@")))) as store:
        add(store, heard("secret", time=LONG_AGO))
        store.retention.purge(datetime.now(UTC), {})
        store.scrub()
    assert "OWNER TO" in caplog.text
