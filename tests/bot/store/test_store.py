from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from threading import Timer
from zlib import crc32

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from rarm.bot.networks.events import Redacted
from rarm.bot.store import Record, Store
from rarm.bot.store.tables import Base
from rarm.bot.values import Place
from rarm.model import RarmError
from support.records import HELP, SILENCE, add, edited, for_room, heard, stored_rows


def texts(store, channel=None, network=None):
    return [row["text"] for row in stored_rows(store, channel, network)]


def judge_all(store, posts=None):
    posts = posts or store.undecided(["net"], 100)
    store.save([Record(post, for_room(post), SILENCE) for post in posts])
    return posts


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_build_the_tables_that_the_code_expects(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_newer_release_is_refused(store, config):
    with store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(RarmError, match="newer release"):
        Store(config)


def test_messages_and_the_cursor_survive_and_are_stored_once(store, config):
    message = heard("hello")
    add(store, message, message, cursor="s1")
    add(store, message, heard("again"), cursor="s2")
    with closing(Store(config)) as reopened:
        assert (texts(reopened), reopened.cursor("net")) == (["hello", "again"], "s2")


def test_offsets_and_unstorable_characters(store):
    time = datetime(2020, 1, 1, 12, tzinfo=timezone(timedelta(hours=5)))
    add(store, heard("a\ud800b\x00c 🙂", time=time))
    [row] = stored_rows(store, "#HELP", None)
    assert (row["time"], row["text"]) == ("2020-01-01T07:00:00+00:00", "a?b?c 🙂")


def test_an_export_includes_messages_that_have_no_verdict_yet(store):
    add(store, heard("judged"))
    judge_all(store)
    add(store, heard("waiting"))
    rows = [(row["text"], row["decision"]) for row in stored_rows(store, "#help", None)]
    assert rows == [("judged", "for_room"), ("waiting", None)]
    assert [record.text for record in store.undecided(["net"], 10)] == ["waiting"]


def test_an_export_finds_a_room_by_alias_or_id_and_names_what_there_is(store):
    add(store, heard("hello", place=Place("!id", "#help:example.org")))
    assert texts(store, "!id") == texts(store, "#help:example.org") == ["hello"]
    with pytest.raises(RarmError, match=r"The store holds: #help:example\.org on net"):
        texts(store, "#hepl")


def test_the_window_slides_and_a_thread_has_its_own(store):
    root = heard("root")
    add(store, heard("one"), root, heard("inside", thread=root.event_id), heard("two"))
    add(
        store,
        heard("away", place=Place("#other")),
        heard("last"),
        heard("end", thread=root.event_id),
    )
    *_, last, end = judge_all(store)
    assert [record.post.text for record in store.history.window(last, 2)] == ["root", "two"]
    assert [record.post.text for record in store.history.window(end, 9)] == ["root", "inside"]


def test_only_its_author_edits_a_message_and_a_redaction_erases_it(store):
    first, second = heard("helo"), heard("secret")
    add(store, first, second)
    waiting = store.undecided(["net"], 10)
    add(store, edited(first, "hello"), Redacted(HELP, second.event_id))
    add(store, edited(first, "forged", "mallory"))
    judge_all(store, waiting)
    assert texts(store) == ["hello"]


def test_bots_that_share_a_database_keep_their_own_messages_and_retention(store, config):
    now = datetime.now(UTC)
    with closing(Store(config.model_copy(update={"retention_days": 90}))) as other:
        for days in 29, 31:
            add(store, heard(f"{days} days", time=now - timedelta(days=days)))
            add(other, heard(f"{days} days", time=now - timedelta(days=days)), network="other")
    store.retention.purge(now, {})
    assert texts(store, network="net") == ["29 days"]
    assert texts(store, network="other") == ["29 days", "31 days"]
    assert len(store.undecided(["net"], 10)) == 1


def test_one_bot_at_a_time_has_a_network(store, config):
    with closing(Store(config)) as other:
        with (
            store.claim("net"),
            other.claim("other"),
            pytest.raises(RarmError, match="another bot"),
        ):
            other.claim("net").__enter__()
        with other.claim("net"):
            pass


@pytest.mark.server
@pytest.mark.parametrize("config", ["postgresql"], indirect=True)
def test_a_restart_waits_for_the_lock_of_a_bot_that_was_killed(store, config):
    with psycopg.connect(config.url, autocommit=True) as killed:
        killed.execute("SELECT pg_advisory_lock(%s)", [crc32(b"net")])
        Timer(0.3, killed.close).start()
        with store.claim("net"):
            assert killed.closed
