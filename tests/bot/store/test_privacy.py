"""What the store keeps out, and what it erases."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import event, select

from rarm.bot.networks.events import Redacted
from rarm.bot.store import Record, erasure, scrubbing
from rarm.bot.store.scrubbing import Files
from rarm.bot.store.tables import Base
from rarm.bot.values import ME, Place
from support.records import (
    HELP,
    SILENCE,
    add,
    answer_to,
    edited,
    happened,
    heard,
    judge,
    stored_rows,
    verdict,
)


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
    add(store, edited(line, "[nolog] forged", "mallory"))
    assert texts(store) == ["regretted"]
    add(store, edited(line, "[nolog] regretted"))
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

    add(store, heard("!forget", "zelda"))
    assert store.scrub() is Files.clean
    assert texts(store) == ["have you tried turning it off?", "!whom"]
    assert "zelda" not in everything(store)
    assert "secret" not in everything(store)

    add(store, question, heard("a fresh start", "zelda"))  # as a server replays its history
    assert texts(store)[2:] == ["a fresh start"]


@pytest.mark.parametrize("config", ["sqlite"], indirect=True)
def test_forgetting_reaches_the_files_once_readers_let_it(store, tmp_path):
    add(
        store, *(heard(f"secret {n} " * 20, who) for n in range(300) for who in ("zelda", "Zelda_"))
    )
    add(store, heard("harmless", "bob"))
    with store.engine.connect() as reader:
        reader.exec_driver_sql("BEGIN")
        reader.exec_driver_sql("SELECT count(*) FROM messages").all()
        assert [store.erase(name, ["net"]) for name in ("ZELDA", "zelda_")] == [300, 300]
        assert store.scrub() is Files.uncleared
    assert store.scrub() is Files.clean
    data = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (b"harmless" in data, b"secret" in data, b"zelda" in data) == (True, False, False)


def test_each_channel_has_its_own_retention(store):
    then = datetime.now(UTC) - timedelta(days=3)
    add(store, heard("brief", time=then), happened("join", "zelda", time=then))
    add(store, heard("kept", time=then, place=Place("#other")))
    store.retention.purge(datetime.now(UTC), {store.channels()[0].id: 2})
    assert texts(store) == ["kept"]
    assert "zelda" not in everything(store)


@pytest.mark.parametrize("account", ["mal", None])
def test_an_opt_out_does_not_pass_to_a_nicks_next_owner(store, account):
    mal = {"person": "mal", "account": account}
    add(store, heard("!optout", "mal", nick="mal", **mal))
    add(store, happened("rename", "mal", other="bob", nick="bob"))
    add(store, heard("secret", "bob", nick="bob", **mal))
    add(store, heard("logged in", "bob_", person="bob", nick="bob", account="bob"))
    add(store, happened("leave", "bob", person="mal", nick="bob", vacated="bob"))
    add(store, heard("the real Bob", "bob", nick="bob"), heard("secret", "mal", nick="mal"))
    assert texts(store) == ["logged in", "the real Bob"]


def test_an_account_cannot_opt_out_a_nick_that_it_has_borrowed(store):
    add(store, heard("!optout", "bob", nick="bob", account="mal"))
    add(store, heard("the real Bob", "bob", nick="bob"))
    assert texts(store) == ["the real Bob"]


def test_replayed_history_reverses_no_later_choice(store):
    out, secret, back = heard("!optout"), heard("secret"), heard("!optin")
    add(store, out, secret, back)
    add(store, *(replace(line, history=True) for line in (out, secret)), heard("kept"))
    add(store, heard("!optout", history=True), heard("secret"))  # said while the bot was away
    assert texts(store) == ["kept"]


def test_a_line_keeps_the_privacy_that_it_had(store):
    alone, opened = Place("!room", private=True), Place("!room")
    secret = heard("secret", place=alone)
    add(store, secret, heard("public", place=opened))
    add(store, replace(answer_to(secret, "secret answer"), place=opened))
    add(store, heard("!whom", place=opened), heard("!whom", "bob", place=alone))
    *_, in_public, by_the_next = store.undecided(["net"], 10)
    assert texts(store) == ["public", "!whom"]
    assert [record.post.text for record in store.history.in_thread(in_public, 9)] == ["public"]
    assert store.history.in_thread(by_the_next, 9) == []


def test_a_verdict_that_is_saved_after_an_erasure_does_not_bring_the_name_back(store):
    add(store, heard("any ideas?", "zelda"), heard("try this", "bob"))
    _, reply = store.undecided(["net"], 10)
    add(store, heard("!forget", "zelda"))
    judged = verdict(addressee="zelda", addressee_person="zelda")
    store.save([Record(reply, judged, SILENCE)])
    store.save_hindsight({reply.id: judged}, reply.channel)
    assert "zelda" not in everything(store)
    assert not store.undecided(["net"], 10)


def test_a_long_erasure_goes_in_steps_and_spares_later_lines(store, monkeypatch):
    monkeypatch.setattr(erasure, "STEP", 3)
    lines = [heard(f"secret {n}", "zelda") for n in range(10)]
    calls = [heard("hm", "bob", called_person="zelda", called_name="zelda") for _ in range(4)]
    add(store, *lines, *(answer_to(line, "secret") for line in lines), *calls)
    add(store, heard("!forget", "zelda"))
    assert "secret" in everything(store)
    add(store, heard("a fresh start", "zelda_", person="zelda"))
    assert texts(store) == [*["hm"] * 4, "a fresh start"]  # an export finishes it first
    assert everything(store).count("zelda") == 2


@pytest.mark.parametrize("config", ["sqlite"], indirect=True)
def test_erasing_reads_no_table_or_channel_from_end_to_end(store):
    line = heard("secret", "zelda", account="z")
    add(store, line, answer_to(line, "advice"), other := heard("more", "bob"))
    plans = []

    @event.listens_for(store.engine, "before_cursor_execute")
    def explain(_, cursor, statement, parameters, *__):
        if "messages" in statement or "movements" in statement:
            plan = cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters).fetchall()
            plans.extend((row[3], statement) for row in plan)

    add(store, edited(other, "less"), Redacted(HELP, "unknown"), Redacted(HELP, other.event_id))
    add(store, heard("!forget", "zelda", nick="zelda", account="z"))
    # That partial index holds only the few lines that call several people.
    wide = (
        r"^SCAN m(?!.*messages_also_called)|^SEARCH m.*\((channel_id=\?|\w+[<>]\?)\)|messages_order"
    )
    assert len(plans) > 20
    assert [plan for plan in plans if re.search(wide, plan[0])] == []


def test_a_large_database_is_rewritten_only_when_asked(store, monkeypatch):
    monkeypatch.setattr(scrubbing, "QUICK_BYTES", 0)
    add(store, heard("secret"), heard("!forget"))
    outcomes = store.scrub(), store.scrub(at_any_size=True), store.scrub()
    assert outcomes == (Files.stray_copies, Files.clean, Files.clean)
