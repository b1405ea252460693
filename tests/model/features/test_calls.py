import pytest

from rarm.model.features.calls import Call, find_call
from rarm.model.features.mentions import Mention, find_mentions

NAMES = ["bob", "lukus001", "ann lee", "[x]"]


@pytest.mark.parametrize(
    ("text", "name", "rest"),
    [
        ("bob: try this", "bob", "try this"),
        ("BOB, try this", "bob", "try this"),
        ("@bob try this", "bob", "try this"),
        ("try this @bob", "bob", "try this"),
        ("did it work, bob?", "bob", "did it work?"),
        ("bob?", "bob", ""),
        ("Ann Lee: hello", "ann lee", "hello"),
        ("[x]: hello", "[x]", "hello"),
        ("Hey Bob, are you there?", "bob", "are you there?"),
        ("hello bob!", "bob", "hello"),
        ("bob\uff1a你好", "bob", "你好"),
    ],
)
def test_calls(text, name, rest):
    assert find_call(text, NAMES) == Call(name, rest)


@pytest.mark.parametrize(
    "text",
    [
        "bob is away",
        "ask bob: he knows",
        "bobby: hi",
        "bob://host",
        "me@bob",
        "note: hi",
        "",
        "ok bob is broken",
        "hi bob.example.org",
        "hi all",
        "bob what a mess",
    ],
)
def test_what_is_no_call(text):
    assert find_call(text, NAMES) is None


@pytest.mark.parametrize("start", ["bob, rarm:", "stranger & Rarm:", "rarm and bob:", "@a, @rarm:"])
def test_the_bot_is_called_wherever_it_stands_in_a_list(start):
    assert find_call(f"{start} any idea?", [*NAMES, "rarm"], "rarm") == Call("rarm", "any idea?")


def test_a_list_ends_at_its_colon():
    assert find_call("bob: ann, rarm: they know", [*NAMES, "rarm"], "rarm").name == "bob"


@pytest.mark.parametrize(
    ("text", "mentions", "rest"),
    [
        ("bob try this", {"bob": Mention.FIRST_WORD}, "try this"),
        ("cheers Bob!", {"bob": Mention.LAST_WORD}, "cheers !"),
        ("ask bob today", {"bob": Mention.PASSING}, "ask  today"),
        ("lukus: try this", {"lukus001": Mention.MISSPELT_CALL}, "try this"),
        ("see http://bob.org/bob", {}, "see http://bob.org/bob"),
        ("it is in /home/bob or bob@host", {}, "it is in /home/bob or bob@host"),
    ],
)
def test_mentions(text, mentions, rest):
    assert find_mentions(text, NAMES) == (mentions, rest)
