"""Each program's way of writing a log, on invented files and lines."""

import json
from pathlib import Path

import pytest

from rarm.chat.logs import Log, Relays
from rarm.chat.logs.dates import readings
from rarm.model import Message, RarmError

FOUND = Path(__file__).parents[1] / "samples" / "found"
STAND_INS = sorted(path for path in FOUND.iterdir() if ".expected" not in path.name)


def entries_of(log):
    return [entry for _, entries in log.channels() for entry in entries]


def log_of(tmp_path, text, name="chat.log", **options):
    (path := tmp_path / name).write_text(text, "utf-8")
    return Log(path, **options)


def brief(entry):
    if isinstance(entry, Message):
        return f"<{entry.speaker}> {entry.text}"
    return " ".join(filter(None, [entry.kind, entry.name, entry.other, entry.reason]))


@pytest.mark.parametrize("path", STAND_INS, ids=lambda path: path.name)
def test_stand_ins(path):
    log = Log(path, relays=Relays(["bridge"]))
    messages = [entry for entry in entries_of(log) if isinstance(entry, Message)]
    places = {message.line: place for place, message in enumerate(messages)}
    rows = [
        {"speaker": m.speaker, "text": m.text}
        | {"time": m.time.isoformat() if log.dated else f"{m.time:%H:%M}"}
        | ({"reply_to_index": places[m.reply_to]} if m.reply_to else {})
        for m in messages
    ]
    expected = path.with_suffix(".expected.jsonl").read_text("utf-8").splitlines()
    assert (rows, log.unreadable) == (list(map(json.loads, expected)), 0)


# After " => " stands what a line gives. Any other line gives nothing, and is not skipped.
LINES = {
    "ChatZilla": """
[2021-05-04 14:02:07] [INFO] Channel view for #bees opened.
[2021-05-04 14:02:07] -->| ida (~i@h.example) has joined #bees => join ida
[Tue 14:03]\t=-=\tida is now known as jo => rename ida jo
[Tue 14:03]\t=-=\tkit was booted from #bees by jo (spam) => kick kit jo spam
[Tue 14:04]\t<--|\tjo has left #bees (a -> b) => leave jo a -> b
[Tue 14:04]\t|<--\tlev has left irc.example (Ping timeout) => leave lev Ping timeout
""",
    "BotBot": """
2021-05-04T14:02:07 * ida joined the channel => join ida
2021-05-04T14:02:08 * ida has quit smoking => <ida> has quit smoking
2021-05-04T14:02:09 * ida has left the channel => leave ida
2021-05-04T14:02:10 * jo has quit => leave jo
""",
    "Pidgin": """
Conversation with #bees at Tue 04 May 2021 02:02:07 PM CEST on ida@irc.example (irc)
(02:02:07 PM) The topic for #bees is: Hives
(02:02:07 PM) The topic is: Hives
(02:02:07 PM) #bees: The topic for #bees is: Hives
(02:02:08 PM) ida [~i@h.example] entered the room. => join ida
(02:02:09 PM) ida: note: it swarmed => <ida> note: it swarmed
(02:02:09 PM) Jo van Dam: hello => <Jo van Dam> hello
(02:02:09 PM) ***Jo van Dam waves => <Jo van Dam> waves
(02:02:09 PM) Kit Ash [kit@x/pc] entered the room. => join Kit Ash
(02:02:09 PM) Kit Ash is now known as kit => rename Kit Ash kit
(02:02:09 PM) kit is now known as Kit B => rename kit Kit B
(02:02:09 PM) Kit B left the room (bye). => leave Kit B bye
(02:02:10 PM) ***ida runs => <ida> runs
(02:02:11 PM) ida has changed the topic to: Swarms
(02:02:11 PM) ida hat das Thema zu Folgendem geändert: Swarms
(02:02:12 PM) ChanServ: (notice) welcome
(02:02:13 PM) mode (+b x!*@*) by ida => ban x!*@* ida
(02:02:14 PM) jo is now known as joe => rename jo joe
(02:02:15 PM) x left the room (Kicked by ida (spam)). => kick x ida spam
(02:02:16 PM) joe left the room (quit: bye). => leave joe quit: bye
(02:02:17 PM) ida left the room. => leave ida
""",
    "Pidgin's HTML": """
<html><head><title>Conversation with #bees at 04.05.2021 14:02:07 on ida (irc)</title></head><body>
<font size="2">(14:02:09)</font> <b>ida:</b> a &lt;b&gt; tag<br/> => <ida> a <b> tag
<font size="2">(14:02:09)</font> <b>ida:</b> one<br/>two<br/> => <ida> one two
<font size="2">(14:02:10)</font><b> jo left the room.</b><br/> => leave jo
</body></html>
""",
    "Konversation": """
*** Logfile started
[Tuesday, May 4, 2021] [2:02:07 PM CEST] Join\tida (~i@h) has joined this channel. => join ida
[Tuesday, May 4, 2021] [2:02:08 PM CEST] <ida> hello => <ida> hello
[Tuesday, May 4, 2021] [2:02:09 PM CEST] \t * ida waves => <ida> waves
[Tue May 4 2021] [14:02:10] Mode\tida sets a ban on x!*@*. => ban x!*@* ida
[Tue May 4 2021] [14:02:11] Kick\tx has been kicked from the channel by ida (no). => kick x ida no
[Tue May 4 2021] [14:02:12] Nick\tjo is now known as joe. => rename jo joe
[Tue May 4 2021] [14:02:13] Quit\tjoe (~j@h) has left this server (bye). => leave joe bye
[Dienstag, 4. Mai 2021] [14:02:14] Thema\tDas Thema ist „Bienen“.
""",
    "dircproxy": """
[04 May 14:02] <ida!~i@h> +1 from me => <ida> +1 from me
[04 May 14:02] <jo!~j@h> same => <jo> same
[04 May 14:02] [ida!~i@h] ACTION waves => <ida> waves
[04 May 14:02] [ida!~i@h] VERSION
[04 May 14:02] -ChanServ!c@services.- welcome
[04 May 14:02] --- jo (~j@h) changed nickname to joe => rename jo joe
[04 May 14:02] <-- x kicked off by ida (~i@h): spam => kick x ida spam
@1620136927 <ida!~i@h> hello => <ida> hello
@1620136928 -irc.example- joe (~j@h) quit from IRC: bye => leave joe bye
""",
    "eggdrop": """
[00:00] --- Wed May  5 2021
[00:01] ida (~i@h) joined #bees. => join ida
[00:02] Action: ida waves => <ida> waves
[00:02] Last message repeated 2 time(s).
[00:03] Nick change: jo -> joe => rename jo joe
[00:04] #bees: mode change '+b x!*@*' by ida!~i@h => ban x!*@* ida
[00:05] x kicked from #bees by ida: spam => kick x ida spam
[00:06] Topic changed on #bees by ida!~i@h: Hives
[00:07] -ida:#bees- a notice
[00:08] joe (~j@h) left #bees (so long). => leave joe so long
[00:09] ida (~i@h) left irc: Quit: bye => leave ida Quit: bye
""",
    "Textual": """
[14:02:00]
[14:02:00] ------------- Begin Session -------------
[14:02:01] Topic is Hives
[14:02:01] Mode is +nt
[14:02:02] <@ida> hello => <ida> hello
[14:02:03] • ida waves => <ida> waves
[14:02:04] ida sets mode +b x!*@* => ban x!*@* ida
[14:02:05] ida kicked x from the channel (spam) => kick x ida spam
[14:02:06] jo is now known as joe => rename jo joe
[14:02:07] joe (~j@h) left the channel => leave joe
""",
    "RRSAgent": """
14:02:07 <ida> ida has joined #bees => join ida
14:02:08 <ida> jo has joined #bees => <ida> jo has joined #bees
14:02:09 <ida> ida has changed the topic to: Hives
14:02:10 <ida> ida has left #bees => leave ida
""",
    "mIRC": """
Session Ident: #bees
\x0303[14:02] * Topic is 'Hives'
\x0303[14:02] * Set by ida on Mon May 03 10:00:00
\x0303[14:02] * ida (~i@h) has joined #bees => join ida
[14:02] <\x02\x0304,01@ida\x0f> hello => <ida> hello
\x0306[14:02] * @ida has left the lid off => <ida> has left the lid off
06[14:02] * ida nods => <ida> nods
[14:02] * ida sets mode: +b x!*@* => ban x!*@* ida
[14:02] * x was kicked by ida (spam\x0f) => kick x ida spam
[14:02] * jo is now known as joe => rename jo joe
\x0302[14:02] * joe (~j@h) Quit (bye) => leave joe bye
[14:02] * Attempting to rejoin channel #bees
""",
    "HexChat in German": """
**** BEGINNE LOGBUCH UM Tue Mar  9 14:02:00 2021
Mär 09 14:02:00 *\tThema für #bees ist: Bienen
Mär 09 14:02:01 *\tIda (~i@h) ist beigetreten. => join Ida
Mär 09 14:02:02 *\tIda winkt => <Ida> winkt
Mär 09 14:02:03 *\tjo ist müde => <jo> ist müde
Mär 09 14:02:04 *\tIda gibt Voice-Status an jo.
Mär 09 14:02:05 *\tIda hat x aus #bees hinausgeworfen (nein). => kick x Ida nein
Mär 09 14:02:06 *\tjo heißt jetzt joe => rename jo joe
Mär 09 14:02:07 *\tjoe hat die Verbindung getrennt (bis dann). => leave joe bis dann
Mär 09 14:02:08 *\tida (~i@h) in some other language
""",
    "irssi": """
14:02 <@ida:#bees> hello => <ida> hello
14:02  * ida:#bees waves => <ida> waves
""",
    "WeeChat": """
2021-05-04 14:02:00\t****  Beginning of log  ****
2021-05-04 14:02:01\t--▶\tida (~i@h) has joined #bees => join ida
2021-05-04 14:02:01\t-->\tjo [jo] (Jo (she)) (~j@h) has joined #bees => join jo
2021-05-04 14:02:01\t→\tida (Ida B) (~i@h) has joined #bees => join ida
2021-05-04 14:02:02\t\u2139\tChannel #bees: 2 nicks
2021-05-04 14:02:03\t⚡\tida waves => <ida> waves
2021-05-04 14:02:04\t»\tida has changed topic for #bees to "Hives"
2021-05-04 14:02:04\t»\tida a changé le titre
2021-05-04 14:02:05\t蜂\thello => <蜂> hello
2021-05-04 14:02:06\t<<<\tida (~i@h) has quit (bye) => leave ida bye
""",
}


@pytest.mark.parametrize("program", LINES)
def test_each_programs_lines(tmp_path, program):
    rows = [row.partition(" => ") for row in LINES[program].strip("\n").split("\n")]
    log = log_of(tmp_path, "\n".join(row for row, _, _ in rows))
    assert list(map(brief, entries_of(log))) == [given for _, _, given in rows if given]
    assert log.unreadable == 0


def test_only_pidgins_messages_go_on_over_several_lines(tmp_path):
    text = "(14:02:07) ida: I get:\n\n  no queen\n(14:02:08) jo left the room.\nstray\n"
    log = log_of(tmp_path, text + "[14:03] <ida> a\nstray\n(14:04:00) ida: one\ntwo")
    expected = ["<ida> I get:\n  no queen", "leave jo", "<ida> a", "<ida> one\ntwo"]
    assert (list(map(brief, entries_of(log))), log.unreadable) == (expected, 2)


@pytest.mark.parametrize("change", [("\n", "  \n"), (" <", "\xa0<"), (" 14:", "\xa014:")])
def test_spaces_from_a_web_page_and_a_log_without_its_header(tmp_path, change):
    text = "mars 09 14:02:00 *\tVous parlez\nmars 09 14:02:01 <ida>\toui\n"
    text += "mars 09 14:02:02 *\tida est maintenant connu sous le nom de jo\n"
    entries = entries_of(log_of(tmp_path, text.replace(*change)))
    assert list(map(brief, entries)) == ["<ida> oui", "rename ida jo"]


def test_an_unknown_status_line_is_reported_and_is_no_speaker(tmp_path, caplog):
    rows = ["**** ALOITETAAN LOKI Tue Mar  9 14:02:00 2021", "maalis 09 14:02:00 *\tPuhut nyt"]
    log = log_of(tmp_path, "\n".join([*rows, "maalis 09 14:02:01 <ida>\thei"]))
    assert list(map(brief, entries_of(log))) == ["<ida> hei"]
    assert "skipped 1 unreadable lines, from line 2: 'maalis 09 14:02:00 *\\tPuhut" in caplog.text


@pytest.mark.parametrize(
    "stamp",
    [
        "[mardi 4 mai 2021] [14:02:07]",
        "[martes, 4 de mayo de 2021] [2:02:07 p. m.]",
        "[вторник, 4 мая 2021 г.] [14:02:07 MSK]",  # noqa: RUF001
        "[tiistai 4. toukokuuta 2021] [14.02.07]",
        "[2021年5月4日火曜日] [14時02分07秒 JST]",
        "[Tuesday, May 4, 2021] [2:02:07\u202fPM Central European Summer Time]",
        "(05/04/2021 02:02:07 PM)",
        "(04.05.2021 14:02:07)",
        "[04/05/21 14:02:07]",
        "[2021/05/04 2:02:07pm]",
        "[04 May 2021 14:02:07]",
        "Session Start: Tue May 04 09:00:00 2021\n[2:02:07p]",
        "[00:00] --- Tue May  4 2021\n[14:02:07]",
        "14:00:00 <RRSAgent> logging to https://example.org/2021/05/04-bees-irc\n14:02:07",
        "--- Log opened mar. mai 04 09:00:00 2021\n14:02:07",
        "**** BEGIN LOGGING AT Mon Mar  1 09:00:00 2021\n 5月 04 14:02:07",
        "**** BEGIN LOGGING AT Mon Mar  1 09:00:00 2021\nkvě 04 14:02:07",
        "Conversation with b at 2021-05-04 14:00:00 on ida\n(2021-05-01 09:00) jo: b\n(14:02:07)",
        "[04/30/2021 10:00] <jo> b\n[05/04/2021 14:02:07]",
        "Conversation with #bees at Mon 03 May 2021 23:00:00 on ida (irc)\n(05/04/21 14:02:07)",
    ],
)
def test_dates_and_clocks(tmp_path, stamp):
    last = entries_of(log_of(tmp_path, f"{stamp} <ida> a"))[-1]
    assert f"{last.time:%F %T}" == "2021-05-04 14:02:07"


@pytest.mark.parametrize(
    ("word", "month"), [("červen", 6), ("července", 7), ("čec", 7), ("Mrz", 3), ("marraskuuta", 11)]
)
def test_months_that_start_alike_or_that_arrow_lacks(word, month):
    assert readings(f"4. {word} 2021") == ((2021, month, 4),)


@pytest.mark.parametrize("name", ["bees.log.04May2021", "2021-05-04.140207+0200CEST.txt"])
def test_dates_in_file_names(tmp_path, name):
    assert f"{entries_of(log_of(tmp_path, '[14:02] <ida> a', name))[0].time:%F}" == "2021-05-04"


@pytest.mark.parametrize(
    ("stamps", "days"),
    [
        (["02:59", "02:00", "01:59", "23:00", "08:00"], ["12-31"] * 4 + ["01-01"]),
        (["23:59", "00:00", "23:59", "00:01"], ["12-31", "01-01", "12-31", "01-01"]),
        (["00:02", "23:58"], ["12-31", "12-31"]),
        (["Jan 01 00:00", "Dec 31 23:59", "Jan 01 00:01"], ["01-01", "12-31", "01-01"]),
    ],
)
def test_a_clock_that_steps_back(tmp_path, stamps, days):
    log = log_of(tmp_path, "".join(f"{stamp} <ida> a\n" for stamp in stamps), "2020-12-31.log")
    expected = [f"{2020 if day == '12-31' else 2021}-{day}" for day in days]
    assert [f"{entry.time:%F}" for entry in entries_of(log)] == expected


MATRIX_FILES = {
    "lines": lambda events: "\n".join(map(json.dumps, events)),
    "list": json.dumps,
    "Element": lambda events: json.dumps({"room_name": "Bees", "messages": events}, indent=2),
}


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("form", MATRIX_FILES)
def test_matrix_events_are_edited_by_their_authors_and_redacted(tmp_path, form, order):
    def event(number, sender, type="m.room.message", **content):
        stamp = {"event_id": f"${number}", "origin_server_ts": 1_600_000_000_000 + number}
        return stamp | {"sender": sender, "type": type, "content": {"msgtype": "m.text"} | content}

    def edit(body, target="$1"):
        relation = {"rel_type": "m.replace", "event_id": target}
        return {"m.relates_to": relation, "m.new_content": {"msgtype": "m.text", "body": body}}

    events = [
        event(1, "@ida:x", body="helo"),
        event(2, "@ida:x", **edit("hello")),
        event(3, "@jo:x", **edit("forged")),
        event(4, "@jo:x", body="my password"),
        event(5, "@jo:x", "m.room.redaction", redacts="$4"),
        event(6, "@ida:x", **edit("taken back")),
        event(7, "@ida:x", "m.room.redaction", redacts="$6"),
        event(8, "@jo:x", body="by")
        | {"unsigned": {"m.relations": {"m.replace": event(9, "@jo:x", **edit("bye", "$8"))}}},
    ]
    entries = entries_of(log_of(tmp_path, MATRIX_FILES[form](events[::order])))
    assert [(e.line, brief(e)) for e in entries] == [(1, "<ida> hello"), (8, "<jo> bye")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"type": "message", "user": "U1", "text": "hi", "ts": "1.0"}] * 9000),
        json.dumps({"guild": {}, "messages": [{"timestamp": "2021-05-04", "content": "hi"}]}),
        "[04-May-21 02:03 PM] ida#1234\nhello\n\n",
        "AuthorID,Author,Date,Content\n1,ida,2021-05-04T14:02:07,hello\n",
        "May  4 14:02:07 host sshd[12]: Accepted publickey\n",
    ],
    ids=["Slack", "Discord's JSON", "Discord's text", "Discord's CSV", "syslog"],
)
def test_a_refusal_lists_the_formats(tmp_path, text):
    with pytest.raises(RarmError, match=r"not a chat log.*HexChat.*Pidgin.*Element"):
        log_of(tmp_path, text)


def test_a_stamps_weekday_turns_the_day(tmp_path):
    text = "[Tue 14:02]\t<ida>\thello\n[Fri 15:00]\t<jo>\thi\n"
    entries = entries_of(log_of(tmp_path, text, "bees-2021-05-04.log"))
    assert [f"{entry.time:%d %H:%M}" for entry in entries] == ["04 14:02", "07 15:00"]
