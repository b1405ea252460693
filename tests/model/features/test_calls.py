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
        ("hi bob how do I log in", "bob", "how do I log in"),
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
    ],
)
def test_what_is_no_call(text):
    assert find_call(text, NAMES) is None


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
