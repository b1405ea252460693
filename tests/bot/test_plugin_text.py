"""The plugins share no code with the bot, and must keep the same lines off the record."""

from runpy import run_path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rarm.bot.networks.irc import text as irc_text
from rarm.bot.policy import privacy
from rarm.chat import text as chat_text
from rarm.chat.calls import GREETINGS
from rarm.chat.logs.matrix_events import read_content
from support.hosts import ROOT

LIMNORIA = run_path(ROOT / "plugins/limnoria/Rarm/text.py")
MAUBOT = run_path(ROOT / "plugins/maubot/rarm_maubot/text.py")
PIECES = [
    *" \t\n\xa0:,;>?!-@*\uff1a\uff0c\u3001\x01\x02\x0f\x11\x1d\x1e\u202e\u2066",
    *("bob", "Bob Smith", " -", "\x0304,1", "\x04ff0000", "> <@a:b> hi\n", "> hi\n\n", "x" * 58),
]
TAGS = "[nolog]", "[NoLog]:", "[no\x02log]", "[nolog", "nolog"
AROUND = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
LINES = st.tuples(AROUND, st.sampled_from(TAGS), AROUND).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=1000)
@given(LINES)
def test_limnoria_agrees_with_the_bot(line):
    text = irc_text.plain(line)
    assert LIMNORIA["plain"](line) == text
    assert LIMNORIA["is_off_record"](text) == privacy.is_off_record(text)


@settings(derandomize=True, database=None, deadline=None, max_examples=1000)
@given(LINES, st.booleans())
def test_maubot_agrees_with_the_bot(body, is_reply):
    relation = {"m.in_reply_to": {"event_id": "$1"}} if is_reply else {}
    content = {"msgtype": "m.text", "body": body, "m.relates_to": relation}
    text = read_content(content).text
    assert MAUBOT["own_words"](body, is_reply) == text
    assert MAUBOT["is_off_record"](text) == privacy.is_off_record(text)


@pytest.mark.parametrize("plugin", [LIMNORIA, MAUBOT], ids=["limnoria", "maubot"])
def test_a_new_form_in_the_bot_must_reach_the_plugins(plugin):
    """Their hosts may run Python 3.10, which has no possessive quantifiers."""
    assert plugin["CALL"] == privacy.CALL.replace("++", "+").replace("*+", "*")
    assert plugin["GREETINGS"] == GREETINGS
    assert plugin["REORDERING"] == chat_text.REORDERING


@pytest.mark.parametrize("call", ["rarm: ", "rarm?? ", "yo rarm, ", "Morning @rarm! "])
def test_a_line_is_off_the_record_after_any_call(call):
    assert privacy.is_off_record(f"{call}[nolog] my key")
    assert MAUBOT["without_call"](f"{call}roll 2", "rarm") == "roll 2"


def test_a_question_mark_ends_a_call_of_any_length():
    line = "x" * 100 + "?[nolog] my key"
    assert privacy.is_off_record(line)
    assert MAUBOT["is_off_record"](line)
