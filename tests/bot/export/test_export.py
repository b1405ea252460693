"""Transcripts of the store, in each format."""

import csv
import io
import json
import tracemalloc
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from rarm.bot.export import unanswered
from rarm.bot.export.formats import WRITERS, write
from rarm.bot.export.periods import parse_moment
from rarm.bot.export.pseudonyms import pseudonymised
from rarm.bot.judging.hindsight import review_channel
from rarm.bot.judging.live import Judge
from rarm.bot.policy.gate import Decision
from rarm.bot.policy.reasons import Reason
from rarm.bot.store import Record, archive
from rarm.bot.store.archive import Period
from rarm.bot.values import ME, Place
from rarm.chat.logs import Log, read_log
from rarm.chat.logs.labels import read_labelled
from rarm.chat.logs.scenes import read_scenes
from rarm.model import RarmError
from support.chat import chat
from support.records import (
    add,
    for_room,
    happened,
    heard,
    judge,
    stored_rows,
    transcript_of,
    verdict,
)

HOSTILE = [
    "=cmd|' /C calc'!A0",
    " @SUM(1)",
    "'-1",
    "a;=1",
    "\x1b]0;title\x07\x9b2J\u202e",
    "a\n10:00 <bob> b",
]


def written(transcript, format):
    write(transcript, format, file := io.StringIO(newline=""))
    return file.getvalue()


def review(store, tracker, minutes=10):
    for channel in store.channels():
        review_channel(
            store,
            Judge(tracker, store.history, lambda _: "rarm"),
            channel,
            timedelta(minutes=minutes),
            Event(),
        )


def fill(store, count):
    messages, parents = chat(count)
    add(store, *(heard(m.text, m.speaker, time=m.time) for m in messages))
    return messages, parents


def test_hindsight_replaces_the_live_verdict_once_a_line_is_ripe(store, tracker):
    messages, _ = fill(store, 700)
    add(store, heard("just said"))
    judge(store, tracker)
    add(store, heard("not judged yet"))
    assert {row["verdict"] for row in stored_rows(store)} == {"live", None}
    review(store, tracker)
    *old, fresh, waiting = stored_rows(store)
    assert ({r["verdict"] for r in old}, fresh["verdict"], waiting["verdict"]) == (
        {"hindsight"},
        "live",
        None,
    )
    assert {row["decision"] for row in old} == {"for_room"}
    whole = list(tracker.hindsight(messages))
    same = [
        (r["addressee"], r["conversation"]) == (v.addressee, v.conversation)
        for r, v in zip(old, whole, strict=True)
    ]
    assert sum(same) > 0.97 * len(old)


def test_filters_by_time_and_conversation(store, tracker, monkeypatch):
    monkeypatch.setattr(archive, "PAGE", 7)
    messages, _ = fill(store, 60)
    judge(store, tracker)
    period = Period(messages[10].time, messages[30].time)
    assert [row["line"] for row in stored_rows(store, period=period)] == list(range(11, 31))
    everything = stored_rows(store)
    assert stored_rows(store, conversation=1) == [r for r in everything if r["conversation"] == 1]
    assert 1 < len(stored_rows(store, conversation=1)) < 30


def test_a_person_is_followed_by_rename_and_by_account(store, tracker):
    add(store, heard("one", "ann"), happened("rename", "ann", other="annie"))
    add(store, heard("two", "annie"), heard("three", "annie", account="a"))  # after a restart
    add(store, heard("four", "stranger", account="a"), heard("stranger: five", "bob"))
    add(store, heard("one guest", "guest", account="b"), heard("another", "guest", account="c"))
    judge(store, tracker)
    assert [row["line"] for row in stored_rows(store, person="ANN")][:5] == [1, 2, 3, 4, 5]
    assert "another" not in [row["text"] for row in stored_rows(store, person="b")]
    with pytest.raises(RarmError, match="nobody there"):
        stored_rows(store, person="zed")


def test_text_shows_joins_verdicts_and_decisions(store, tracker):
    add(store, happened("join", "ann"), heard("hello", "ann"), heard("ann: hi", "bob"))
    add(store, happened("kick", "ann", other="bob", reason="bye"))
    record = judge(store, tracker)[0]
    store.save([replace(record, decision=Decision(Reason.observed, ["Welcome."]))])
    _, *lines = (line[6:].strip() for line in written(transcript_of(store), "text").splitlines())
    assert lines[0] == "--- ann joined"
    assert lines[2:] == [
        "(bot: I would have said: Welcome.)",
        "<bob → ann> ann: hi  [c1, explicit 100%, live]",
        "--- ann was kicked by bob (bye)",
    ]


@pytest.mark.parametrize("format", WRITERS)
def test_pseudonyms_are_consistent_and_reach_into_messages(store, tracker, format):
    zelda = {"person": "@zz:example.org", "speaker": "Zelda Smith"}
    add(store, heard("hello, I run github.com/ZZ9", "[zz9]"), heard("hi", **zelda))
    add(
        store,
        happened("rename", "[zz9]", other="yorick"),
        happened("ban", "*!*@host.example", person=None, other="x"),
    )
    add(
        store,
        heard("Zelda Smith: is zelda's @zz:example.org? @who:else.org", "yorick", person="[zz9]"),
    )
    judge(store, tracker)
    text = written(pseudonymised(transcript_of(store)), format)
    assert not any(
        name in text.lower() for name in ("zelda", "smith", "zz9", "yorick", "example", "else.org")
    )
    if format == "jsonl":
        *_, last = map(json.loads, text.splitlines())
        assert (last["speaker"], last["text"]) == (
            "person1",
            "person2: is person2's person2? person3",
        )


def test_users_text_stays_text(store):
    add(store, *(heard(text, speaker=text, person="mallory") for text in HOSTILE))
    outputs = {format: written(transcript_of(store), format) for format in WRITERS}
    assert not any(c in text for text in outputs.values() for c in "\x1b\x07\x9b\u202e")
    assert not any(line.startswith("10:00 <bob>") for line in outputs["text"].splitlines())
    cells = [cell for row in csv.reader(io.StringIO(outputs["csv"])) for cell in row]
    assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_an_export_reads_back_channel_by_channel(store, tmp_path, format):
    add(
        store,
        *map(heard, said := [HOSTILE[0], "'-1", 'a "b", c\nd é']),
        heard("far", place=Place("#b")),
    )
    (path := tmp_path / "export").write_text(written(transcript_of(store), format), "utf-8")
    channels = {name: [m.text for m in entries] for name, entries in Log(path).channels()}
    assert channels == {"net #help": said, "net #b": ["far"]}


def test_scenes_read_back_with_the_bot_as_rarm_and_disputed_lines_for_nobody(store, tmp_path):
    def said(text, speaker, to, **fields):
        add(store, heard(text, speaker, **fields))
        [post] = store.undecided(["net"], 1)
        judged = verdict(addressee=to, addressee_person=ME if to == "Helper" else to)
        store.save(
            [Record(post, judged if to else for_room(post), Decision(Reason.inferred, ["Yes."]))]
        )
        return post

    for number in range(5):
        said(f"chatter {number}", "rarm", None)
    asked = said("helper: what does a | b\n# do? |", "ann", "Helper")
    said("ann: It pipes.", "Helper", "ann", person=ME, reply_to_event=asked.event_id)
    said("thanks for nothing", "nobody", "gone")
    said("anyone for lunch?", "ann", "Helper")
    store.history.dispute_last_answer("ann", said("!notyou", "ann", "Helper"), timedelta(minutes=1))
    (path := tmp_path / "scenes.txt").write_text(written(transcript_of(store), "scenes"), "utf-8")
    [scene] = read_scenes(path)
    assert [(m.speaker, m.text, scene.addressees.get(m.line, "?")) for m in scene.messages[2:]] == [
        ("rarm_", "chatter 4", None),
        ("ann", "rarm: what does a ¦ b # do? ¦", "rarm"),
        ("rarm", "ann: It pipes.", "ann"),
        ("nobody_", "thanks for nothing", "?"),
        ("ann", "anyone for lunch?", None),
    ]


def test_links_and_raw_make_a_labelled_log(store, tracker, tmp_path):
    messages, _ = fill(store, 40)
    judge(store, tracker)
    for name, format in ("a.raw.txt", "raw"), ("a.annotation.txt", "links"):
        (tmp_path / name).write_text(written(transcript_of(store), format))
    assert read_log(tmp_path / "a.raw.txt") == messages
    parents = read_labelled(tmp_path / "a.annotation.txt").parents
    assert parents == {r["line"]: {r["reply_to"] or r["line"]} for r in stored_rows(store)}


@pytest.mark.slow
@pytest.mark.parametrize("config", ["sqlite"], indirect=True)
@pytest.mark.parametrize("format", ["jsonl", "html"])
def test_an_export_streams(store, format, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "PAGE", 100)
    monkeypatch.setattr(unanswered, "HORIZON", 100)
    add(store, *(heard("word " * 400) for _ in range(5000)))
    tracemalloc.start()
    with (tmp_path / "out").open("w") as file:
        write(transcript_of(store), format, file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "out").stat().st_size / 4


def test_moments():
    assert parse_moment("2026-05-01", "", end_of_day=True) == datetime(2026, 5, 2, tzinfo=UTC)
    assert parse_moment("2026-05-01 14:00+02:00", "") == datetime(2026, 5, 1, 12, tzinfo=UTC)
    assert round((datetime.now(UTC) - parse_moment("2h", "")).total_seconds() / 60) == 120
    with pytest.raises(RarmError, match="--since 01/02/2026 is no time"):
        parse_moment("01/02/2026", "--since")
