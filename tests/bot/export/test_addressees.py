"""Everything that was said to someone reaches their view."""

import csv
import io
import json

from rarm.bot.commands import wording
from rarm.bot.export.annotated import annotated_transcript
from rarm.bot.export.formats import write
from rarm.bot.export.pseudonyms import pseudonymised
from rarm.chat.logs import Log
from rarm.chat.message import Addressee
from support.records import add, heard, judge, stored_rows, transcript_of

LOG = """\
[10:00] <bob> is the mirror down?
[10:01] <troll> mia: you are an idiot
[10:01] <troll> bob, Mia: please stop
[10:02] <bob> ok, I will wait
[10:03] <mia> what?
[10:04] <ok> hello
"""
TO_TWO = {"called_person": "ann", "called_name": "ann", "also_called": (Addressee("Kit", "kit"),)}


def written(transcript, format):
    write(transcript, format, file := io.StringIO())
    return file.getvalue()


def annotated(path, tracker):
    return annotated_transcript([Log(path)], tracker, live=False, bot=None, progress=False)


def test_whoever_speaks_anywhere_in_a_log_can_be_called(tmp_path, tracker):
    (path := tmp_path / "log").write_text(LOG)
    rows = list(map(json.loads, written(annotated(path, tracker), "jsonl").splitlines()))
    assert [row["addressees"] for row in rows[:3]] == [[], ["mia"], ["bob", "mia"]]
    assert (rows[1]["addressee"], rows[1]["basis"]) == ("mia", "explicit")
    assert rows[3]["addressee"] != "ok"
    cells = list(csv.reader(io.StringIO(written(annotated(path, tracker), "csv"))))
    assert [row[-1] for row in cells[:4]] == ["addressees", "", "mia", "bob, mia"]
    hidden = written(pseudonymised(annotated(path, tracker)), "text")
    assert "<person2 → person1, person3>" in hidden


def test_the_store_keeps_the_roster_and_those_who_have_left(store, tracker):
    add(store, heard("bye", "bob"), heard("ann, kit, bob: please stop", "troll", **TO_TWO))
    records = judge(store, tracker)
    for person in "ann", "kit", "bob":
        assert stored_rows(store, person=person)[-1]["addressees"] == ["ann", "Kit", "bob"]
    assert "troll → ann, Kit, bob (" in wording.whom(records, [])[-1].replace("\u200b", "")


def test_an_erased_person_leaves_a_shared_call(store, tracker):
    add(store, heard("bye", "bob"), heard("ann, kit, bob: please stop", "troll", **TO_TWO))
    judge(store, tracker)
    store.erase("kit", ["net"])
    assert stored_rows(store)[-1]["addressees"] == ["ann", "bob"]


def test_an_export_reads_back_with_its_addressees(store, tracker, tmp_path):
    add(store, heard("ann, kit: please stop", "troll", **TO_TWO))
    judge(store, tracker)
    for format in "csv", "jsonl":
        (path := tmp_path / format).write_text(written(transcript_of(store), format))
        row = json.loads(written(annotated(path, tracker), "jsonl"))
        assert row["addressees"] == ["ann", "Kit"]
