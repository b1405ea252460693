"""Is it safe to let the bot speak? A trial in named or observe mode, and its summary."""

import json

import pytest

from rarm.bot.export.repeats import grouped
from support.backups import DOCS, write_backup_docs
from support.offline import offline
from support.running import rarm_bot, table

CALL, FOLLOW_UP = "rarm: how do I reset my password?", "thanks, and how do I change my username?"


async def test_a_named_trial_records_what_it_would_have_said(tmp_path, tracker):
    async with offline(tmp_path, tracker, table("[bot]", mode="named")) as bot:
        await bot.says(CALL)
        held = await bot.says(FOLLOW_UP)
        assert held.reason == "named_only"
        assert held.answer.endswith("Open Settings, then Profile.")
        assert len(bot.answers()) == 1

        assert "Only this channel's moderators" in (await bot.says("!why alice", "bob")).answer
        assert "Open Settings" in (await bot.says("!why alice", "amy", moderator=True)).answer
        assert "Open Settings" in (await bot.says("!why @alice", "amy", moderator=True)).answer
        assert "nobody here" in (await bot.says("!notyou zed", "amy", moderator=True)).answer
        assert "Noted" in (await bot.says("!notyou alice", "amy", moderator=True)).answer
        for question in "where is the moon base?", "Where's the moon base", "who won the cup?":
            await bot.says(f"rarm: {question}", "bob")

    command = "summary", "--config", tmp_path / "bot.toml"
    summary = json.loads(rarm_bot(*command, "--format", "json").stdout)
    assert [entry["text"] for entry in summary["held_back"] + summary["disputed"]] == [
        FOLLOW_UP
    ] * 2
    groups = [(group["question"], group["count"]) for group in summary["no_answer"]]
    assert groups == [("where is the moon base?", 2), ("who won the cup?", 1)]
    assert [(row["answers"], row["disputed"]) for row in summary["thresholds"]] == [
        (1, 1) if held.confidence >= row["threshold"] else (0, 0) for row in summary["thresholds"]
    ]
    text = rarm_bot(*command).stdout
    assert "2 times  where is the moon base?" in text
    assert "once  who won the cup?" in text


async def test_the_summary_lists_answers_and_counts_each_question_once(tmp_path, tracker):
    vague = "how do I get my files back?"
    write_backup_docs(tmp_path)
    async with offline(tmp_path, tracker, responder=DOCS, faq="") as bot:
        for text in f"rarm: {vague}", "1":
            await bot.says(text)
        for text in "rarm: how do I delete a snapshot?", "rarm: that's wrong":
            await bot.says(text, "bob")
        await bot.says("rarm: where is the moon base?", "amy")
        await bot.says("rarm: ^")

    command = "summary", "--config", tmp_path / "bot.toml"
    summary = json.loads(rarm_bot(*command, "--format", "json").stdout)
    answers = {entry["text"]: entry["answer"] for entry in summary["answered"]}
    assert "tarn restore" in answers[f"1 (for: rarm: {vague})"]
    [wrong] = summary["wrong"]
    assert ("tarn forget" in wrong["answer"], summary["disputed"]) == (True, [])
    assert [(group["question"], group["count"]) for group in summary["no_answer"]] == [
        ("how do I delete a snapshot?", 1),
        ("where is the moon base?", 1),
    ]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("how do I install plugins?", "anyone know how to install a plugin", True),
        ("how do I reset my wiki password", "how do I reset my old wiki password", True),
        ("who are you?", "who is bob?", False),
        ("is it down?", "is the mirror down?", False),
        ("install?", "instance?", False),
        ("where is the wiki?", "what is the wiki?", False),
        ("🎉", "???", False),
        ("how do I delete my web site account", "how do I create my web site account", False),
        ("the wiki loads images", "the wiki loads no images", False),
    ],
)
def test_only_the_same_question_counts_as_a_repeat(first, second, same):
    assert grouped({1: first, 2: second}) == ([[1, 2]] if same else [[1], [2]])


async def test_a_trial_shows_what_a_lower_threshold_would_add(tmp_path, tracker):
    settings = table("[bot]", mode="named", threshold=1.0, answers_per_minute=2)
    async with offline(tmp_path, tracker, settings) as bot:
        await bot.says(CALL)
        held = await bot.says(FOLLOW_UP)
        assert held.reason == "unsure"
        assert held.answer.endswith("Open Settings, then Profile.")
        assert (await bot.says(CALL)).reason == "named"  # what was held back counts for no limit
