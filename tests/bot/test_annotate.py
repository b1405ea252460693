"""`annotate` on logs with bridges, threads, notices and no dates."""

import io
import json
from pathlib import Path

import pytest

from rarm.bot.export.annotated import annotated_transcript
from rarm.bot.export.formats import write
from rarm.chat.logs import Log, Relays, find_logs, in_series, read_log
from support.in_process import run_command

FOUND = Path(__file__).parents[1] / "samples" / "found"
BRIDGED = FOUND / "irssi-bridge-2021-05-04.log"
IN_THREAD = {"m.relates_to": {"rel_type": "m.thread", "event_id": "$1"}}


def write_room(path, said):
    events = [
        {"type": "m.room.message", "event_id": f"${number}", "sender": f"@{speaker}:x"}
        | {"origin_server_ts": 1_600_000_000_000 + 9000 * number}
        | {"content": {"msgtype": "m.text", "body": text} | content}
        for number, (speaker, text, content) in enumerate(said, 1)
    ]
    path.write_text(json.dumps({"messages": events}))
    return path


def annotated(log, tracker, live=False):
    sections = annotated_transcript([log], tracker, live, None, False).sections
    return [said for section in sections for said in section.items]


def test_a_relay_is_pointed_out_until_it_is_named():
    assert "bridge looks like a relay" in run_command("annotate", BRIDGED).stderr
    named = run_command("annotate", BRIDGED, "--relay", "other", "--relay", "Bridge")
    rows = [json.loads(line) for line in named.stdout.splitlines()]
    assert (rows[1]["speaker"], rows[1]["addressee"]) == ("osric", "wren")
    assert "relay" not in named.stderr


def test_a_relays_own_form(tmp_path):
    (log := tmp_path / "a.log").write_text("[10:00] <gate> Ida B says hello\n")
    pattern = "--relay-pattern", "(?P<name>.+?) says (?P<text>.+)"
    done = run_command("annotate", log, "--relay", "gate", *pattern)
    assert json.loads(done.stdout)["speaker"] == "Ida B"
    assert "needs --relay" in run_command("annotate", log, *pattern).stderr
    bad = run_command("annotate", log, "--relay", "gate", "--relay-pattern", "(")
    assert "--relay-pattern: it is no regular expression" in bad.stderr


def test_a_reply_to_a_relay_is_for_whoever_spoke(tmp_path, tracker):
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": "$1"}}}
    room = write_room(tmp_path / "a.json", [("gate", "<ida> help?", {}), ("jo", "yes", reply)])
    assert annotated(Log(room, relays=Relays(["@gate:x"])), tracker)[1].row["addressee"] == "ida"


def test_a_reply_in_the_room_to_a_threads_line_is_of_its_conversation(tmp_path, tracker):
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": "$2"}}}
    said = [("ida", "why a swarm?", {}), ("jo", "no room", IN_THREAD), ("ida", "thanks", reply)]
    items = annotated(Log(write_room(tmp_path / "a.json", said)), tracker)
    assert [item.row["conversation"] for item in items] == [1, 1, 1]


def test_a_log_without_dates_shows_neither_1970_nor_its_path():
    text = run_command("annotate", FOUND / "dircproxy.log", "--format", "text").stdout
    assert text.startswith("=== dircproxy.log, no date ===\n14:02 ")


@pytest.mark.parametrize("live", [False, True])
def test_a_thread_and_its_root_are_judged_apart_from_the_room(tmp_path, tracker, live):
    said = [
        ("ida", "why did my bees swarm?", {}),
        ("kit", "who sells good gloves?", {}),
        ("jo", "was the hive crowded?", IN_THREAD),
        ("news", "the fair opens at ten", {"msgtype": "m.notice"}),
        ("ida", "yes, very", IN_THREAD),
        ("lev", "try the farm shop", {}),
    ]
    path = write_room(tmp_path / "room.json", said)
    items, messages = annotated(Log(path), tracker, live), read_log(path)
    assert [item.automated for item in items] == [False, False, False, True, False, False]
    assert [items[place].row["conversation"] for place in (0, 2, 4)] == [1, 1, 1]
    for places in ([0, 2, 4], [0, 1, 3, 5]):
        own = [messages[place] for place in places]
        tracker.forget("apart")
        alone = tracker.observe_all("apart", own) if live else list(tracker.hindsight(own))
        rows = [items[place].row for place in places[1:]]
        assert [(row["addressee"], row["confidence"], row["reply_to"]) for row in rows] == [
            (verdict.addressee, verdict.confidence, verdict.reply_to) for verdict in alone[1:]
        ]


@pytest.mark.parametrize("live", [True, False])
def test_a_name_that_has_joined_is_known_before_it_speaks(tmp_path, tracker, live):
    (log := tmp_path / "a.log").write_text(
        "[10:00] <ida> hello\n"
        "=== Pickle [~p@example.org] has joined #help\n"
        "[10:01] <ida> pickle, the latest one\n"
    )
    row = annotated(Log(log), tracker, live)[-1].row
    assert (row["addressee"], row["basis"]) == ("Pickle", "explicit")


def test_a_question_before_midnight_is_answered_in_the_next_file(tmp_path, tracker):
    eve = tmp_path / "#bees-2021-05-04.log"
    eve.write_text("[23:40] <kit> good night\n[23:59] <ida> does anyone know why my bees swarm?\n")
    day = tmp_path / "#bees-2021-05-05.log"
    day.write_text("[00:00] <jo> was the hive crowded?\n[00:01] <ida> jo: yes, very\n")
    transcript = annotated_transcript([Log(day), Log(eve)], tracker, False, None, False)
    write(transcript, "jsonl", file := io.StringIO())
    _, question, answer, reply = map(json.loads, file.getvalue().splitlines())
    assert not question["unanswered"]
    assert (answer["file"], answer["line"], answer["addressee"]) == (str(day), 1, "ida")
    assert (answer["reply_to_file"], answer["reply_to"]) == (str(eve), 2)
    assert (reply["reply_to_file"], reply["reply_to"]) == (None, 1)
    assert question["conversation"] == answer["conversation"] == reply["conversation"]


def test_only_one_channels_consecutive_files_are_joined(tmp_path):
    for name in "2020/12/31/#a1", "2020/12/31/#a2", "2021/01/01/#a1", "2021/03/01/#a1":
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("[10:00] <ida> hello\n")
    assert [len(series.logs) for series in in_series(find_logs([tmp_path]))] == [2, 1, 1]
