import pytest

from rarm.chat.calls import Call, all_called, find_call
from rarm.chat.mentions import Mention, find_mentions

NAMES = ["bob", "lukus001", "ann lee", "[x]", "小明"]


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
        ("bob? did it work", "bob", "did it work"),
        ("Ann Lee?! it broke", "ann lee", "it broke"),
        ("bob\uff1f在吗", "bob", "在吗"),
        ("yo bob, it broke", "bob", "it broke"),
        ("hiya bob! it broke", "bob", "it broke"),
        ("Good morning, Bob. It broke", "bob", "It broke"),
        ("sup bob how do I log in", "bob", "how do I log in"),
        ("heyyy there bob - it broke", "bob", "it broke"),
        ("@bob怎么登录", "bob", "怎么登录"),
        ("请问@bob怎么登录", "bob", "请问怎么登录"),
        ("@bobさん", "bob", "さん"),
        ("@小明你好", "小明", "你好"),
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
        "bob?page=2 is the query",
        "bob!user@host is banned",
        "morning bob is down again",
        "@bobby你好",
        "@bob's answer is wrong",
        "I liked @Bob\u2019s answer",
        "install @bob/cli first",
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
        ("bob.example.org is down", {}, "bob.example.org is down"),
        ("thanks bob.it works", {"bob": Mention.PASSING}, "thanks .it works"),
        ("it is in /home/bob or bob@host", {}, "it is in /home/bob or bob@host"),
    ],
)
def test_mentions(text, mentions, rest):
    assert find_mentions(text, NAMES) == (mentions, rest)


@pytest.mark.parametrize(
    ("text", "called"),
    [
        ("ann, bob: please stop", ["ann", "bob"]),
        ("Ann and Bob: please stop", ["ann", "bob"]),
        ("ann: bob: please stop", ["ann", "bob"]),
        ("ann bob: please stop", ["ann", "bob"]),
        ("ann/bob: please stop", ["ann", "bob"]),
        ("ann, bob, please stop", ["ann", "bob"]),
        ("@ann @bob please stop", ["ann", "bob"]),
        ("Cy Young, ann, ann: please stop", ["cy young", "ann"]),
        ("absent, bob: please stop", ["bob"]),
        ("ann: bob", ["ann"]),
        ("ann: bob, as I said, is wrong", ["ann"]),
        ("ann, bob is wrong: see above", ["ann"]),
        ("ann, see /home/bob: it is empty", ["ann"]),
    ],
)
def test_a_line_can_call_several_people(text, called):
    names = {"ann", "bob", "cy young"}
    assert all_called(text, names) == called
    assert find_call(text, names).name == called[0]
