"""Nothing that the bot sends or shows can reverse the rest of a line."""

import pytest

from rarm.bot.export.wording import printable
from rarm.bot.networks.irc.text import pack
from rarm.bot.networks.matrix.content import notice

WAYS_OUT = pytest.mark.parametrize(
    "shown",
    [lambda text: pack([text], 400)[0], lambda text: notice(text)["body"], printable],
    ids=["irc", "matrix", "export"],
)


@WAYS_OUT
def test_overrides_embeddings_and_isolates_are_removed(shown):
    assert shown("a\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069b") == "ab"


@WAYS_OUT
def test_right_to_left_text_and_emoji_survive(shown):
    text = "שלום\u200f! مرحبا\u061c 1 می\u200cروم 👩\u200d💻 ❤\ufe0f"
    assert shown(text) == text


def test_removing_them_makes_no_call_to_the_room():
    assert "@room" not in notice("@\u202eroom")["body"]
