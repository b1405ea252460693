"""Which conversation a line joins."""

import pytest

from rarm.model.conversations import Conversations
from rarm.model.features.lines import Line


def line(speaker, seconds=0):
    return Line(speaker, seconds, {}, "", (), ())


@pytest.fixture
def two_under_way():
    conversations = Conversations()
    for number, (speaker, opener) in enumerate([("ann", 1), ("bob", 1), ("cy", 3), ("dee", 3)], 1):
        conversations.add(number, line(speaker), opener)
    return conversations


@pytest.mark.parametrize(
    ("said", "parents", "joins"),
    [
        (line("ann"), {1: 0.53, 3: 0.47}, 1),
        (line("ann"), {1: 0.9, 3: 0.1}, 3),
        (line("ann", seconds=3600), {1: 0.53, 3: 0.47}, 3),
        (line("eve"), {1: 0.53, 3: 0.47}, 3),
        (line("eve"), {1: 0.4, 3: 0.3, 4: 0.3}, 1),
        (line("eve"), {0: 0.6, 1: 0.4}, 5),
    ],
)
def test_a_weak_link_takes_nobody_out_of_their_conversation(two_under_way, said, parents, joins):
    assert two_under_way.likeliest(5, said, parents) == joins


def test_a_fresh_call_to_the_bot_opens_its_own(tracker):
    lines = [
        ("ann", "rarm: how do I reset my password?"),
        ("rarm", "ann: Use the link on the login page."),
        ("bob", "rarm: and where is the login page for the wiki?"),
    ]
    verdicts = [tracker.observe("#test", *said, time=0, bot="rarm") for said in lines]
    assert [verdict.conversation for verdict in verdicts] == [1, 1, 3]
    assert verdicts[-1].reply_to is None
