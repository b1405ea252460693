from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from rarm.bot.policy.gate import DONT_KNOW, Found, Situation, choose_reply, reason_for_silence
from rarm.bot.policy.pacing import Pacing
from rarm.bot.values import ME, Channel
from support.records import post, verdict

GUESS, CALL = verdict(), verdict(basis="explicit")
PRIVATE = {"channel": Channel("alice", private=True, id=2, network="net")}
COMMAND, MODERATOR = {"is_command": True}, {"moderator": True}


@pytest.mark.parametrize(
    ("fields", "judged", "situation", "reason"),
    [
        ({}, GUESS, {}, "inferred"),
        ({}, CALL, {}, "named"),
        (PRIVATE, CALL, {}, "private"),
        (COMMAND, CALL, {"prefixed": True}, "command"),
        ({}, replace(GUESS, actionable=False), {}, "unsure"),
        ({}, verdict(basis="noise", addressee_person=None), {}, "noise"),
        ({}, verdict(basis="room", addressee_person=None), {}, "for_room"),
        ({}, None, {}, "unjudged"),
        ({}, verdict(addressee_person="bob"), {}, "for_other"),
        ({}, GUESS, {"prefixed": True}, "other_command"),
        ({"text": "> rarm: what can you do?"}, CALL, {}, "quoting"),
        ({"text": "<ivy> rarm: help"}, CALL, {}, "quoting"),
        ({"text": "> Use the link.\nwhich?", "called_person": ME}, CALL, {}, "named"),
        ({"person": ME}, GUESS, {}, "own"),
        ({"automated": True}, CALL, {}, "automated"),
        (COMMAND | {"history": True}, CALL, {}, "stale"),
        (COMMAND, CALL, {"stale": True}, "stale"),
        ({}, GUESS, {"mode": "named"}, "named_only"),
        ({}, CALL, {"mode": "named"}, "named"),
        ({}, CALL, {"mode": "observe"}, "observed"),
        ({}, GUESS, {"dismissed": True}, "dismissed"),
        (COMMAND, CALL, {"dismissed": True}, "command"),
        (COMMAND, CALL, {"quiet": True}, "quiet"),
        (COMMAND | MODERATOR, CALL, {"quiet": True}, "command"),
        (MODERATOR, CALL, {"quiet": True}, "quiet"),
        ({}, CALL, {"ignored": True}, "ignored"),
        (COMMAND, CALL, {"rate_limited": True}, "rate_limit"),
        ({}, CALL, {"looping": True}, "loop"),
    ],
)
def test_the_reason_when_there_is_an_answer(fields, judged, situation, reason):
    decision = choose_reply(post(**fields), judged, Situation(**situation), Found(["yes"]))
    assert decision.reason.name == reason
    assert decision.speaks == (reason in ("inferred", "named", "private", "command"))


@pytest.mark.parametrize(
    ("judged", "found", "reason", "items"),
    [
        (GUESS, Found(), "no_answer", []),
        (GUESS, Found(failed=True), "failed", []),
        (CALL, Found(failed=True), "unknown", [DONT_KNOW]),
    ],
)
def test_only_a_call_gets_i_dont_know(judged, found, reason, items):
    decision = choose_reply(post(), judged, Situation(), found)
    assert (decision.reason.name, list(decision.items)) == (reason, items)


def test_a_call_is_taken_up_after_notyou():
    assert reason_for_silence(post(), CALL, Situation(dismissed=True)) is None


def at(seconds, **fields):
    return post(time=datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds), **fields)


def test_the_rate_limit_is_for_each_person_and_lifts():
    pacing = Pacing()
    pacing.note(at(0), answered=True)
    assert not pacing.rate_limited(at(1), 2)
    pacing.note(at(10), answered=True)
    assert pacing.rate_limited(at(59), 2)
    assert not pacing.rate_limited(at(59, person="bob"), 2)
    assert not pacing.rate_limited(at(61), 2)


def test_a_slow_loop_of_new_lines_meets_the_cap_and_stays_shut_until_a_pause():
    pacing, looping = Pacing(), []
    for turn in range(8):
        message = at(100 * turn, text=f"line {turn}")
        looping.append(pacing.looping(message, 4))
        pacing.note(message, answered=not looping[-1])
    assert looping == [False] * 4 + [True] * 4
    assert not pacing.looping(at(1000), 4)
