"""What the store keeps out, and what it erases."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from rarm.bot.networks.events import Edited
from rarm.bot.store.tables import Base
from rarm.bot.values import ME, Place
from support.records import HELP, add, answer_to, happened, heard, judge, stored_rows


def texts(store):
    return [row["text"] for row in stored_rows(store)]


def everything(store):
    with store.engine.connect() as connection:
        return repr([connection.execute(select(t)).all() for t in Base.metadata.sorted_tables])


@pytest.mark.parametrize(
    "text",
    [
        "[nolog] secret",
        " [NOLOG]: secret",
        *(f"bob{mark} [nolog] secret" for mark in [*":,;>", " -"]),
    ],
)
def test_a_nolog_line_is_not_kept_and_nor_is_its_answer(store, text):
    line = heard(text, called_person=ME, called_name="rarm")
    [unstored] = add(
        store, line, answer_to(line, "a secret answer"), heard("a [nolog] b")
    ).off_record
    assert "nolog" not in unstored.text.lower()
    assert texts(store) == ["a [nolog] b"]


def test_an_opt_out_holds_from_the_next_line_and_through_a_rename(store):
    before = heard("before")
    received = add(store, before, heard("!optout"), heard("secret"), heard("!whom"))
    assert [record.text for record in received.off_record] == ["!optout", "secret", "!whom"]
    add(store, happened("rename", "alice", other="ally", nick="ally"))
    add(store, heard("secret", "ally"), heard("secret", place=Place("#other")))
    add(store, heard("on another network"), network="other")
    add(store, heard("!optin"), heard("after"))
    assert texts(store) == ["before", "after", "on another network"]
    assert "ally" not in everything(store)


def test_an_edit_that_goes_off_the_record_erases_only_the_editors_own_line(store):
    add(store, line := heard("regretted"))
    add(store, Edited(HELP, line.event_id, "e1", "mallory", "[nolog] forged"))
    assert texts(store) == ["regretted"]
    add(store, Edited(HELP, line.event_id, "e2", "alice", "[nolog] regretted"))
    assert texts(store) == []


def test_a_borrowed_nick_cannot_undo_or_erase_what_is_an_accounts(store):
    add(store, heard("hers", account="al"), heard("!optout", account="al"))
    add(store, heard("!optin"), heard("!forget"), heard("secret", "elsewhere", account="al"))
    add(store, heard("!forget factoid", account="al"))
    assert texts(store) == ["hers"]
    add(store, heard("!forget", "elsewhere", account="al"))
    assert texts(store) == []


def test_forgetting_leaves_no_trace_in_any_table(store, tracker):
    question = heard("my secret printer is broken, any ideas?", "zelda")
    private = heard("a secret", "zelda", place=Place("zelda", private=True))
    add(store, happened("join", "zelda"), question, answer_to(question, "secret advice"), private)
    add(store, heard("have you tried turning it off?", "bob"), whom := heard("!whom", "bob"))
    add(store, answer_to(whom, 'zelda → nobody "my secret printer"'))
    add(store, happened("kick", "eve", other_person="zelda", other="zelda"))
    judge(store, tracker)
    assert stored_rows(store)[2]["addressee"] == "zelda"

    assert add(store, heard("!forget", "zelda")).rewritten
    assert store.scrub()
    assert texts(store) == ["have you tried turning it off?", "!whom"]
    assert "zelda" not in everything(store)
    assert "secret" not in everything(store)

    add(store, question, heard("a fresh start", "zelda"))  # as a server replays its history
    assert texts(store)[2:] == ["a fresh start"]


@pytest.mark.parametrize("config", ["sqlite"], indirect=True)
def test_forgetting_reaches_the_files_once_readers_let_it(store, tmp_path, monkeypatch):
    add(
        store, *(heard(f"secret {n} " * 20, who) for n in range(300) for who in ("zelda", "Zelda_"))
    )
    add(store, heard("harmless", "bob"))
    with store.engine.connect() as reader:
        reader.exec_driver_sql("BEGIN")
        reader.exec_driver_sql("SELECT count(*) FROM messages").all()
        assert [store.erase(name, ["net"]) for name in ("ZELDA", "zelda_")] == [300, 300]
        assert not store.scrub()
    assert store.scrub()
    data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (b"harmless" in data, b"secret" in data, b"zelda" in data) == (True, False, False)


def test_each_channel_has_its_own_retention(store):
    then = datetime.now(UTC) - timedelta(days=3)
    add(store, heard("brief", time=then), happened("join", "zelda", time=then))
    add(store, heard("kept", time=then, place=Place("#other")))
    store.purge(datetime.now(UTC), {store.channels()[0].id: 2})
    assert texts(store) == ["kept"]
    assert "zelda" not in everything(store)
