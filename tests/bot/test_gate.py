from datetime import UTC, datetime, timedelta

import pytest

from rarm.bot.config import BotConfig
from rarm.bot.gate import Situation, gate
from rarm.bot.network import ME
from rarm.bot.pacing import Pacing
from rarm.bot.store.tables import Channel
from support.records import record

EXPLICIT = {"basis": "explicit"}
COMMAND = {**EXPLICIT, "aside": True}


@pytest.mark.parametrize(
    ("message", "situation", "reason"),
    [
        ({}, {}, "inferred"),
        (EXPLICIT, {}, "named"),
        ({**EXPLICIT, "channel": Channel(private=True)}, {}, "private"),
        (COMMAND, {"prefixed": True}, "command"),
        ({"actionable": False}, {}, "unsure"),
        ({"basis": "noise", "addressee_person": None}, {}, "noise"),
        ({"basis": "room", "addressee_person": None}, {}, "for_room"),
        ({"basis": None}, {}, "unjudged"),
        ({"addressee_person": "bob"}, {}, "for_other"),
        ({}, {"prefixed": True}, "other_command"),
        ({"person": ME}, {}, "own"),
        ({**EXPLICIT, "automated": True}, {}, "automated"),
        ({**COMMAND, "history": True}, {}, "stale"),
        (COMMAND, {"stale": True}, "stale"),
        ({}, {"mode": "named"}, "named_only"),
        (EXPLICIT, {"mode": "named"}, "named"),
        ({}, {"dismissed": True}, "dismissed"),
        (EXPLICIT, {"dismissed": True}, "named"),
        (COMMAND, {"quiet": True}, "quiet"),
        ({**COMMAND, "moderator": True}, {"quiet": True}, "command"),
        ({**EXPLICIT, "moderator": True}, {"quiet": True}, "quiet"),
        (EXPLICIT, {"ignored": True}, "ignored"),
        (COMMAND, {"rate_limited": True}, "rate_limit"),
        (EXPLICIT, {"looping": True}, "loop"),
    ],
)
def test_the_gate(message, situation, reason):
    assert gate(record(**message), Situation(**situation)).name == reason


def at(seconds, **fields):
    return record(time=datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds), **fields)


def test_the_rate_limit_is_for_each_person_and_lifts():
    pacing = Pacing(BotConfig(answers_per_minute=2))
    pacing.note(at(0), answered=True)
    assert not pacing.rate_limited(at(1))
    pacing.note(at(10), answered=True)
    assert pacing.rate_limited(at(59))
    assert not pacing.rate_limited(at(59, person="bob"))
    assert not pacing.rate_limited(at(61))


def test_a_slow_loop_of_new_lines_meets_the_cap_and_stays_shut_until_a_pause():
    pacing, looping = Pacing(BotConfig(max_exchanges=4)), []
    for turn in range(8):
        message = at(100 * turn, text=f"line {turn}")
        looping.append(pacing.looping(message))
        pacing.note(message, answered=not looping[-1])
    assert looping == [False] * 4 + [True] * 4
    assert not pacing.looping(at(1000))
