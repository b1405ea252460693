"""The Matrix adapter without a server: literal events, and then arbitrary ones."""

import time
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nio import MatrixRoom

from rarm.bot.config import StoreConfig
from rarm.bot.networks.audience import Audience
from rarm.bot.networks.events import Reply
from rarm.bot.networks.matrix.config import MatrixConfig
from rarm.bot.networks.matrix.content import write_content
from rarm.bot.networks.matrix.parsing import MessageParser
from rarm.bot.networks.matrix.rooms import Room
from rarm.bot.store import Store
from rarm.bot.values import ME, Place
from rarm.chat.logs.matrix_events import RoomEvent

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)
LONG_NAME = "rarm (bot run by @ann:example.org)"
CONFIG = MatrixConfig(
    name="home", homeserver="https://x", user_id="@rarm:x", password_env="P", relays=["@bridge:x"]
)
MEMBERS = {"@rarm:x": LONG_NAME, "@alice:x": "Alice", "@bob:x": "Bob", "@bob2:x": "Bob"}


def make_room():
    state = MatrixRoom("!room:x", "@rarm:x")
    room = Room(state, moderator_level=50)
    for user, name in MEMBERS.items():
        state.add_member(user, name, None)
        joined = {"type": "m.room.member", "state_key": user, "content": {"membership": "join"}}
        room.note_state(RoomEvent(joined))
    return room


def hear(event, authors, room=None):
    parser = MessageParser(CONFIG, room or make_room(), authors)
    return parser.hear(RoomEvent(event), history=False)


def pilled(text, label=LONG_NAME, user="@rarm:x", **content):
    """As Element sends it."""
    html = text.format(f'<a href="https://matrix.to/#/{user}">{label}</a>')
    marks = {"format": "org.matrix.custom.html", "formatted_body": html, **mentioning(user)}
    return message(text.format(label), **marks, **content)


def message(body, **content):
    content = {"msgtype": "m.text", "body": body, **content}
    return {"type": "m.room.message", "sender": "@alice:x", "event_id": "$1", "content": content}


def mentioning(*users):
    return {"m.mentions": {"user_ids": list(users)}}


REPLY = {"m.relates_to": {"m.in_reply_to": {"event_id": "$bot"}}}
THREAD = {"rel_type": "m.thread", "event_id": "$root", "is_falling_back": True}


@pytest.mark.parametrize(
    ("event", "called"),
    [
        (message("rarm: hi"), ME),
        (message("I like rarm"), None),
        (message("Bob: hi"), None),
        (message("Bob: hi", **mentioning("@bob2:x")), "@bob2:x"),
        (message("Bob: ask rarm", **mentioning("@rarm:x", "@bob:x")), "@bob:x"),
        (message("hi", **mentioning("@bob:x", "@rarm:x")), ME),
        (message("hi", **REPLY), ME),
        (message("hi", **{"m.relates_to": REPLY["m.relates_to"] | THREAD}), None),
    ],
)
def test_who_is_called(event, called):
    assert hear(event, {"$bot": "@rarm:x"}).called_person == called


ELEMENT_X = "[@rarm:x](https://matrix.to/#/@rarm:x)"


@pytest.mark.parametrize(
    ("event", "called", "text"),
    [
        (pilled("{}: why?"), ME, "rarm: why?"),
        (pilled("{} is slow"), None, "rarm is slow"),
        (pilled("{}: [nolog] why?"), ME, "rarm: [nolog] why?"),
        (pilled("why? {}"), ME, "why? rarm"),
        (pilled("{}, why?", "@rarm:x"), ME, "rarm, why?"),
        (message(f"{ELEMENT_X}: why?", **mentioning("@rarm:x")), ME, "rarm: why?"),
        (message(f"@[{LONG_NAME}] why?", **mentioning("@rarm:x")), ME, "@rarm why?"),
        (message(f"{LONG_NAME}: why?"), ME, "rarm: why?"),
        (pilled("who invited {} here"), None, "who invited rarm here"),
        (pilled("who invited {} here", "@rarm"), None, "who invited rarm here"),
        (pilled("ask {} about it", "Bob", "@bob:x"), None, "ask Bob about it"),
        (pilled("{} try this", "Bob", "@bob2:x"), "@bob2:x", "Bob try this"),
        (message("me too", **REPLY, **mentioning("@bob:x", "@rarm:x")), "@bob:x", "me too"),
        (pilled("{}: is that so?", **REPLY), ME, "rarm: is that so?"),
        (message("rarm: why?", msgtype="m.image", filename="a.png"), ME, "rarm: why?"),
    ],
)
def test_pills_and_captions_as_clients_send_them(event, called, text):
    heard = hear(event, {"$bot": "@bob:x"})
    assert (heard.called_person, heard.text) == (called, text)


def test_a_reply_that_shows_the_bots_answer_to_someone_is_for_them():
    event = pilled("cc {}", "Bob", "@bob:x", **REPLY)
    assert hear(event, {"$bot": "@rarm:x"}).called_person == "@bob:x"


def test_a_files_name_is_no_message():
    assert hear(message("rarm.png", msgtype="m.image"), {}) is None
    assert hear(message("rarm.png", msgtype="m.image", filename="rarm.png"), {}) is None


def test_only_a_configured_relay_speaks_for_others():
    for sender, speaker, called in ("@bridge:x", "una", ME), ("@alice:x", "Alice", None):
        heard = hear(message("<una> rarm: hi") | {"sender": sender}, {})
        assert (heard.speaker, heard.called_person) == (speaker, called)


def test_a_quoted_fallback_neither_hides_nor_fakes_anything():
    html = '<mx-reply><a href="https://matrix.to/#/@rarm:x">rarm</a></mx-reply>!whom'
    event = message("> <@rarm:x> rarm: hi\n> !quiet\n\n!whom", formatted_body=html, **REPLY)
    heard = hear(event, {"$bot": "@bob:x"})
    assert (heard.text, heard.called_person) == ("!whom", "@bob:x")


def test_a_slow_clock_makes_no_event_old():
    stamp = round(time.time() * 1000) - 90_000
    for age in 0, 90_000:
        event = message("hi") | {"origin_server_ts": stamp, "unsigned": {"age": age}}
        heard = hear(event, {})
        assert time.time() - heard.time.timestamp() == pytest.approx(age / 1000, abs=30)


ANY_TEXT = st.text(st.characters(exclude_categories=()))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def mostly(*values, **fields):
    """Usually well formed, so that malformed parts are reached."""
    sound = st.fixed_dictionaries(fields) if fields else st.sampled_from(values)
    return st.integers(0, 9).flatmap(lambda roll: JSON if roll == 9 else sound)


RELATION = mostly(
    rel_type=mostly("m.thread", "m.replace", None),
    event_id=mostly("$1", "$2"),
    **{"m.in_reply_to": mostly(event_id=mostly("$1", "$bot"))},
)
TEXT = {"msgtype": mostly("m.text", "m.notice"), "body": ANY_TEXT | JSON, "formatted_body": JSON}
EVENTS = mostly(
    type=mostly(
        *["m.room.message"] * 4,
        "m.room.redaction",
        "m.room.create",
        "m.room.power_levels",
        *["m.room.member"] * 2,
    ),
    sender=mostly(*MEMBERS, "@gone:x"),
    event_id=mostly("$1", "$2", "$3"),
    state_key=mostly("", "@rarm:x"),
    origin_server_ts=st.integers() | JSON,
    redacts=mostly("$1"),
    content=mostly(
        **TEXT,
        users=JSON,
        membership=mostly("join", "leave", "ban"),
        room_version=mostly("12", "1"),
        **{
            "m.relates_to": RELATION,
            "m.new_content": mostly(**TEXT),
            "m.mentions": mostly(user_ids=JSON),
        },
    ),
)


def test_no_event_breaks_the_adapter_or_the_store(tmp_path):
    accepted = []

    @SEEDED
    @given(st.lists(EVENTS, max_size=4))
    def check(events):
        room = make_room()
        for event in events:
            room.note_state(RoomEvent(event))
        heard = [found for event in events if (found := hear(event, {}, room))]
        store.add("net", heard, None, commands={})
        accepted.extend(heard)

    with closing(Store(StoreConfig(url=f"sqlite:///{tmp_path}/rarm.db"))) as store:
        check()
    kinds = {type(event).__name__ for event in accepted}
    assert kinds == {"Heard", "Edited", "Redacted", "MembershipChanged"}


@SEEDED
@given(st.lists(ANY_TEXT | st.sampled_from(["@room", "@ROOM", "<a href=x>"]), max_size=4))
def test_no_text_becomes_markup_or_a_ping(items):
    reply = Reply(place=Place("!r"), event_id="$1", thread=None, person="", speaker="", items=items)
    content = write_content(reply, Audience())
    assert "<a href=x>" not in content.get("formatted_body", "")
    assert content["m.mentions"] == {}
    assert b"@room" not in content["body"].lower().encode()


def test_a_line_calls_everyone_whom_it_lists():
    heard = hear(message("rarm, Bob: hi", **mentioning("@rarm:x", "@bob2:x")), {})
    assert (heard.called_person, heard.also_called) == (ME, (("Bob (@bob2:x)", "@bob2:x"),))
