"""The log readers, on what real programs wrote (see samples/record.py) and on literal lines."""

import gzip
import json
import time
import tracemalloc
from pathlib import Path

import pytest

from rarm.chat.logs import Log, find_logs, read_log
from rarm.chat.message import MembershipEvent
from rarm.chat.text import without_formatting
from rarm.model import RarmError

SAMPLES = Path(__file__).parents[1] / "samples"
PROGRAMS = ["irssi", "weechat", "znc", "hexchat", "limnoria"]
SAID = [
    ("ann", "does anyone know why my tomato leaves are curling?"),
    ("bob", "ann: how often do you water them?"),
    ("cy", "is there a café near the seed fair?"),
    ("ann", "every morning, a lot actually"),
    ("bob", "that is too much, try twice a week"),
    ("ann", "puts the watering can away"),
    ("bob", "cyril: yes, <just> across the road"),
    ("cyril", "great, thanks"),
]
LOG = "[23:59] <ann> café?\n=== bob has joined #test\n[00:01]  * bob nods\n"


def write(tmp_path, data, name="2020-05-01.txt"):
    (path := tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def read(tmp_path, data, name="2020-05-01.txt"):
    messages = read_log(write(tmp_path, data, name))
    return [(m.line, f"{m.time:%F %T}", m.speaker, m.text) for m in messages]


def event(number, sender, body=None, **fields):
    content = {"msgtype": "m.text", "body": body, **fields.pop("content", {})}
    stamp = {"event_id": f"${number}", "origin_server_ts": 1_600_000_020_000 + 1000 * number}
    return {"type": "m.room.message", "sender": sender, "content": content, **stamp, **fields}


def element_export(events):
    return json.dumps({"room_name": "Garden", "topic": "", "messages": events}, indent=2)


@pytest.mark.parametrize("program", PROGRAMS)
def test_what_real_programs_write(program):
    log = Log(SAMPLES / f"{program}.log")
    [entries] = [list(entries) for _, entries in log.channels()]
    said = [
        (e.speaker, without_formatting(e.text))
        for e in entries
        if not isinstance(e, MembershipEvent)
    ]
    happened = [
        (e.kind, e.name, e.other, e.reason) for e in entries if isinstance(e, MembershipEvent)
    ]
    assert (said, log.unreadable) == (SAID, 0)
    assert happened[-7:] == [
        ("join", "spam", None, None),
        ("rename", "cy", "cyril", None),
        ("ban", "spam!*@*", "ann", None),
        ("rename", "spam", "spammer", None),
        ("kick", "spammer", "ann", "no adverts"),
        ("leave", "cyril", None, "bye"),
        ("leave", "bob", None, '"later"'),
    ]


def test_one_conversation_gets_the_same_verdicts_in_each_format(tracker, tmp_path):
    events = [event(n, f"@{speaker}:x", text) for n, (speaker, text) in enumerate(SAID)]
    paths = [write(tmp_path, element_export(events)), *(SAMPLES / f"{p}.log" for p in PROGRAMS)]
    judged = set()
    for path in paths:
        verdicts = list(tracker.hindsight(read_log(path)))
        places = {verdict.line: place for place, verdict in enumerate(verdicts)}
        judged.add(
            tuple((v.addressee, v.basis, v.confidence, places.get(v.reply_to)) for v in verdicts)
        )
    assert len(judged) == 1


@pytest.mark.parametrize(
    "data",
    [
        LOG,
        LOG.replace("\n", "\r\n"),
        LOG.replace("\n", "\r"),
        LOG.replace("<ann>", "<@ann>"),
        LOG.replace("[23:59]", "\x1b[32m[23:59]\x1b[0m"),
        LOG.replace("[23:59]", "11:59 PM").replace("[00:01]", "12:01 AM"),
        *(
            LOG.encode(name)
            for name in ("latin-1", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
        ),
        gzip.compress(LOG.encode("utf-16"), mtime=0),
    ],
)
def test_messages_actions_and_midnight(tmp_path, data):
    assert read(tmp_path, data) == [
        (1, "2020-05-01 23:59:00", "ann", "café?"),
        (3, "2020-05-02 00:01:00", "bob", "nods"),
    ]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("rust 2018-05-29 [21:20:37] <ann>\t a \n", "2018-05-29 21:20:37"),
        ("[12:59] <ann> b\n[01:00] <ann> a\n", "2020-05-01 13:00:00"),
        ("10:00 <ann> b\n\n--- Day changed Mon May 04 2020\n09:00 <ann> a", "2020-05-04 09:00:00"),
        (
            "**** BEGIN LOGGING AT Thu Dec 31 23:00:00 2020\nJan 01 00:10:00 <ann>\ta",
            "2021-01-01 00:10:00",
        ),
        ("2024-03-01 10:00:00.123456Z\t@ann\ta", "2024-03-01 10:00:00"),
    ],
)
def test_time_stamps(tmp_path, text, moment):
    assert read(tmp_path, text)[-1][1:] == (moment, "ann", "a")


def test_only_a_line_feed_ends_a_line(tmp_path):
    rows = read(tmp_path, "[10:00] <ann> a\x0cb\x1cc\u2028d\n[10:00] <ann> e\n")
    assert [(row[0], row[3]) for row in rows] == [(1, "a\x0cb\x1cc\u2028d"), (2, "e")]


def test_elements_replies_pills_namesakes_and_other_events(tmp_path):
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": "$1"}}}
    events = [
        event(1, "@ann:x", "hello"),
        event(2, "@ann:y", "> <@ann:x> hello\n\nhi", content=reply),
        event(3, "@bob:x", "Ann A: hey", content={"m.mentions": {"user_ids": ["@ann:y"]}}),
        event(4, "@bob:x", "a.png", content={"msgtype": "m.image"}),
        event(5, "@bob:x", type="m.room.member", state_key="@cy:x", content={"membership": "ban"}),
        event(6, "@bob:x", type="m.room.encrypted"),
        "not an event",
    ]
    log = Log(write(tmp_path, element_export(events).encode("utf-16")))
    [(*messages, ban)] = [list(entries) for _, entries in log.channels()]
    assert [(m.speaker, m.text, m.addressee, m.reply_to) for m in messages] == [
        ("ann", "hello", None, None),
        ("@ann:y", "hi", "ann", 1),
        ("bob", "Ann A: hey", "@ann:y", None),
    ]
    assert (ban.kind, ban.name, ban.other, log.unreadable) == ("ban", "cy", "bob", 2)


def test_unreadable_lines_are_counted_and_reported(tmp_path, caplog):
    assert len(read(tmp_path, LOG + "what is this\n2020-13-01 10:00 <ann> a\n")) == 2
    assert "skipped 2 unreadable lines, from line 4" in caplog.text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"name,age\nann,3\n", "not a chat log"),
        (b"Some prose.\n" * 2_000_000, "not a chat log"),
        (bytes(range(256)) * 10_000, "not a chat log"),
        (LOG.encode() + b"x" * 30_000_000, "line 4 is over the limit of 262,144 characters"),
        (b'{"messages": ["' + b"x" * 30_000_000, "over the limit"),
        (b'{"messages": [{"type": ', "damaged or cut short"),
        (gzip.compress(LOG.encode())[:-12], "cannot read"),
    ],
    ids=["table", "prose", "binary", "long line", "long value", "cut JSON", "cut gzip"],
)
def test_other_files_are_refused_quickly(tmp_path, data, message):
    path, started = write(tmp_path, data), time.process_time()
    with pytest.raises(RarmError, match=message):
        Log(path)
    assert time.process_time() - started < 1


def test_a_folder_gives_its_logs_and_reports_other_files(tmp_path, caplog):
    with pytest.raises(RarmError, match="holds no chat log"):
        list(find_logs([tmp_path]))
    with pytest.raises(RarmError, match=r"cannot read .*: No such file"):
        list(find_logs([tmp_path / "missing"]))
    paths = [write(tmp_path, LOG, "a.log"), write(tmp_path, gzip.compress(LOG.encode()), "b.gz")]
    write(tmp_path, "Some notes", "notes.txt")
    assert [log.path for log in find_logs([tmp_path])] == paths
    assert "notes.txt: not a chat log" in caplog.text


def test_reading_holds_no_more_of_a_long_log_than_of_a_short_one(tmp_path):
    path = write(tmp_path, "[10:00] <ann> some ordinary words, as long as most lines\n" * 30_000)
    tracemalloc.start()
    assert sum(1 for _, entries in Log(path).channels() for _ in entries) == 30_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4


def test_a_line_number_is_not_an_event_id(tmp_path):
    reply = {"m.relates_to": {"m.in_reply_to": {"event_id": "1"}}}
    events = [
        event(1, "@ann:x", "first", event_id=None),
        event(2, "@bob:x", "second", event_id=None, content=reply),
        event(3, "@cy:x", type="m.room.redaction", redacts="2"),
    ]
    messages = read_log(write(tmp_path, element_export(events)))
    assert [(m.text, m.reply_to) for m in messages] == [("first", None), ("second", None)]
