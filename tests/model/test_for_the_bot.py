"""The shipped weights from the bot's point of view, on invented conversations."""

from dataclasses import replace

import pytest

from rarm.chat.logs.scenes import read_scenes
from rarm.model import Message, RarmError, Tracker
from rarm.model.evaluation.scenes import scene_figures
from rarm.model.training.corpus import HELD_OUT
from support.chat import START

ANSWERED = [
    ("ann", "rarm: how do I reset my password?"),
    ("rarm", "ann: Use the reset link on the login page."),
]


def last(tracker, lines, bot="rarm"):
    tracker.forget("#test")
    return [tracker.observe("#test", *line, 10 * n, bot=bot) for n, line in enumerate(lines)][-1]


def wakes(verdict, bot="rarm"):
    return verdict.actionable and verdict.addressee == bot


def test_the_weights_are_not_clearly_worse_than_those_of_the_model_card(tracker):
    live, unread = scene_figures(tracker, read_scenes(HELD_OUT))
    assert live["caught"] > 75
    assert live["butt_in"] < 12 < unread["butt_in"]
    assert live["accuracy"] > 70


def test_only_some_lines_are_doubtful_and_none_without_a_bot(tracker):
    def doubtful(bot):
        for scene in read_scenes(HELD_OUT)[:40]:
            tracker.forget("#test")
            messages = [replace(message, bot=bot) for message in scene.messages]
            yield from (verdict.doubtful for verdict in tracker.observe_all("#test", messages))

    flags = list(doubtful("rarm"))
    assert 0 < sum(flags) < len(flags) / 2
    assert not any(doubtful(None))


@pytest.mark.parametrize(
    "text",
    [
        "rarm I forgot my password",
        "rarm help",
        "is the mirror down rarm?",
        "hey rarm do i need root",
        "bob, rarm: any idea?",
        "rarm\uff1a is it down?",
    ],
)
@pytest.mark.parametrize("bot", ["rarm", "Helper9"])
def test_a_call_even_as_the_first_line(tracker, text, bot):
    verdict = last(tracker, [("ann", text.replace("rarm", bot.lower()))], bot)
    assert (verdict.addressee, verdict.basis, verdict.actionable) == (bot, "explicit", True)


@pytest.mark.parametrize(
    "text", ["rarm what a useless bot", "rarm is so slow today", "just ask rarm"]
)
@pytest.mark.parametrize("earlier", [[], [("bob", "ann: did it tell you anything?")]])
def test_talk_about_the_bot(tracker, earlier, text):
    assert not wakes(last(tracker, [*earlier, ("ann", text)]))


@pytest.mark.parametrize("text", ["night all", "can somebody lend me 400 coins"])
def test_turning_back_to_the_room(tracker, text):
    assert not wakes(last(tracker, [*ANSWERED, ("ann", text)]))


def test_a_follow_up_is_inferred(tracker):
    verdict = last(tracker, [*ANSWERED, ("ann", "and if the mail never arrives?")])
    assert (wakes(verdict), verdict.basis) == (True, "inferred")


def test_without_a_bot_the_reader_does_not_run():
    tracker = Tracker()
    last(tracker, [*ANSWERED, ("ann", "rarm and if the mail never arrives?")], bot=None)
    assert tracker._reader_stage.lines_read == 0


def test_a_readers_score_depends_on_neither_its_batch_nor_later_lines(tracker):
    scenes = read_scenes(HELD_OUT)[:12]
    together = tracker.observe_channels({f"scene {n}": s.messages for n, s in enumerate(scenes)})
    for scene, verdicts in zip(scenes, together.values(), strict=True):
        tracker.forget("#test")
        for message, verdict in zip(scene.messages, verdicts, strict=True):
            [alone] = tracker.observe_all("#test", [message])
            assert alone.confidence == pytest.approx(verdict.confidence, abs=2e-3)
            assert replace(alone, confidence=0) == replace(verdict, confidence=0)


def test_hindsight_reads_too(tracker):
    first = Message(line=1, time=START, speaker="ann", text="rarm where are the docs", bot="rarm")
    assert next(tracker.hindsight([first])).basis == "explicit"


@pytest.mark.parametrize("bot", ["rarm", None])
@pytest.mark.parametrize(
    "text", ["nadia, which page is that?", "@kwabena where is that link?", "zed_: ask rarm again"]
)
def test_a_call_to_an_unknown_name_is_for_nobody_here(tracker, text, bot):
    verdict = last(tracker, [*ANSWERED, ("ann", text)], bot)
    assert (verdict.addressee, verdict.actionable) == (None, False)


@pytest.mark.parametrize("text", ["ok, and where is that page?", "ramr: where is that page?"])
def test_a_word_or_a_slip_for_its_name_leaves_a_line_to_the_bot(tracker, text):
    assert wakes(last(tracker, [*ANSWERED, ("ann", text)]))


def test_the_name_that_a_bridge_puts_first_is_no_call(tracker):
    lines = [("tgbridge", "zed_: my disk is full"), ("bob", "tgbridge: which disk is that?")]
    assert last(tracker, [*lines, ("tgbridge", "zed_: the second one")], None).addressee == "bob"


def test_a_member_is_known_before_they_speak(tracker):
    tracker.observe("#test", "ann", "hello", members=["Pickle"])
    verdict = tracker.observe("#test", "ann", "pickle, the latest one")
    assert (verdict.addressee, verdict.basis) == ("Pickle", "explicit")
    with pytest.raises(RarmError, match="a list of names"):
        tracker.observe("#test", "ann", "hello", members="Pickle")


def test_a_wrongly_completed_nick_keeps_its_addressee(tracker):
    lines = [("ann", "my disk is full"), ("kwilson", "ann: which one?"), ("ann", "kwabena: sda1")]
    assert last(tracker, lines).addressee == "kwilson"
