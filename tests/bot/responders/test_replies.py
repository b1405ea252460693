import pytest

from rarm.bot.responders import phrases, replies
from rarm.bot.responders.replies import Reply

TITLES = ["Restoring from a snapshot", "Deleting a snapshot", "What is a key?"]


@pytest.mark.parametrize(
    ("place", "texts"),
    [
        (1, ["1", "1)", "#1", "one", "the first", "first one, thanks", "\uff11"]),
        (2, ["2.", "number two", "no, 2", "I mean the second one", "2 please :)"]),
        (3, ["3rd", "the last one", "option 3"]),
        (None, ["+1", "<3", "1 sec", "one second", "no one", "1.2", "2 hours ago", "12", "3%"]),
    ],
)
def test_numbers(place, texts):
    assert {replies.number(text, 3) for text in texts} == {place}


@pytest.mark.parametrize(
    ("place", "texts"),
    [
        (1, ["restoring", "the restore one", "1) Restoring from a snapshot"]),
        (2, ["I meant deleting a snapshot", "delete, please"]),
        (3, ["the one about keys"]),
        (None, ["snapshot", "what?", "deleting a key", "thanks", "I am restoring my bike", ""]),
    ],
)
def test_titles(place, texts):
    assert {replies.titled(text, TITLES) for text in texts} == {place}


@pytest.mark.parametrize(
    ("reply", "texts"),
    [
        (Reply.yes, ["yes", "Yes please!", "yeah, that one", "that\u2019s it"]),
        (Reply.no, ["no", "nope, sorry"]),
        (Reply.none, ["none of those", "no, neither"]),
        (Reply.wrong, ["That's wrong.", "no thats not what I asked", "that didn't help"]),
        (Reply.wrong, ["no, the other one", "I meant the other one", "that's the wrong one"]),
        (Reply.more, ["more", "tell me more", "ok, go on"]),
        (None, ["ok", "thanks", "what's wrong?", "no more", "more coffee", "no problem"]),
    ],
)
def test_phrases(reply, texts):
    assert {replies.read(text) for text in texts} == {reply}


@pytest.mark.parametrize(
    ("asks", "texts"),
    [
        (True, ["and on windows?", "thanks, how do I undo it", "I also need to move it"]),
        (False, ["I'll restore it later", "really?", "what a mess", "so that is how it works"]),
    ],
)
def test_questions_and_remarks(asks, texts):
    assert {phrases.asks(text) for text in texts} == {asks}
