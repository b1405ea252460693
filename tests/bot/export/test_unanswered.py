"""Who is still waiting."""

import pytest

from rarm.bot.export import unanswered
from rarm.bot.export.transcript import Said
from rarm.bot.policy.gate import DONT_KNOW
from support.offline import offline
from support.records import stored_rows

QUESTION = "does anyone know why my printer shows up twice?"


def line(number, person, text, reply_to=None, decision=None, **flags):
    basis = "room" if reply_to is None else "inferred"
    row = {"line": number, "speaker": person, "text": text, "basis": basis, "confidence": 1.0}
    row |= {"reply_to": reply_to, "conversation": reply_to or number, "decision": decision}
    return Said(row, person, None, **flags)


def marked(*lines):
    return [
        said.row["line"] for said in unanswered.with_unanswered(lines) if said.row["unanswered"]
    ]


@pytest.mark.parametrize(
    ("then", "marks"),
    [
        ([], [2]),
        ([line(3, "ann", "anyone?", 2), line(4, "bob", "good morning")], [2]),
        ([line(3, "bob", "remove one", 1)], []),
        ([line(3, "rarm", f"ann: {DONT_KNOW}", 2, from_bot=True)], [2]),
        ([line(3, "rarm", "ann: Remove one.", 2, from_bot=True, automated=True)], []),
        ([line(3, "bob", "ann remove one of them")], []),
        ([line(3, "ann", "never mind, found it", 2)], []),
        ([line(3, "ann", "nvm")], []),
        ([line(3, "ann", "I found it in the list, twice", 2)], [2]),
        ([line(3, "ann", "so my printer shows up twice, any ideas?")], [3]),
        ([line(3, "ann", "where can I download the older kernels?")], [2, 3]),
    ],
)
def test_one_line_of_a_conversation_is_marked_until_another_speaks(then, marks):
    assert marked(line(1, "ann", "hi all"), line(2, "ann", QUESTION, 1), *then) == marks


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("where are the docs?", True),
        ("I am trying to mount a share and it hangs", True),
        ("有人知道怎么安装打印机驱动吗\uff1f", True),
        ("is the mirror down?", True),
        ("anyone?", False),
        ("how are you all today?", False),
        ("if anyone needs me I will be at lunch until two", False),
        ("what a great release that was, thanks to all for the help", False),
        ("the new release is out, and it is on the mirrors", False),
    ],
)
def test_what_counts_as_a_question(text, asks):
    assert bool(marked(line(1, "ann", text))) == asks
    assert not marked(line(1, "feed", text, automated=True))


@pytest.mark.parametrize(
    ("asked", "then", "marks"),
    [
        ({"decision": "named"}, [], []),
        ({"decision": "unknown"}, [], [1]),
        ({"decision": "guessed"}, [], [1]),
        ({"decision": "guessed"}, [line(3, "ann", "1", 2, "picked", answer_for=1)], []),
        (
            {"decision": "guessed", "rejected": True},
            [line(3, "ann", "1", 2, "picked", answer_for=1)],
            [1],
        ),
        (
            {"decision": "named", "rejected": True},
            [line(3, "ann", "that's wrong", 2, "guessed", answer_for=1)],
            [1],
        ),
        ({"decision": "unknown"}, [line(3, "bob", "ann: it is off today")], []),
    ],
)
def test_whoever_the_bot_failed_is_waiting(asked, then, marks):
    question = line(1, "ann", "rarm: vpn", **asked)
    assert marked(question, line(2, "rarm", "ann: ...", 1, from_bot=True), *then) == marks


def test_a_long_log_is_marked_as_it_streams(monkeypatch):
    monkeypatch.setattr(unanswered, "HORIZON", 3)
    lines = (line(number, f"p{number}", QUESTION) for number in range(10**9))
    assert next(unanswered.with_unanswered(lines)).row["unanswered"]


async def test_the_command_and_the_export_agree(tmp_path, tracker):
    async with offline(tmp_path, tracker) as bot:
        assert "no open question" in (await bot.says("!unanswered", "amy")).answer
        await bot.says("rarm: how do I reset my password?", "bob")
        await bot.says(QUESTION)
        reply = (await bot.says("!unanswered", "amy")).answer
        assert reply.replace("\u200b", "") == f'alice, 0 min ago: "{QUESTION}"'
        assert [row["text"] for row in stored_rows(bot.store) if row["unanswered"]] == [QUESTION]
        await bot.says("alice: remove one of them", "bob")
        assert "no open question" in (await bot.says("!unanswered", "amy")).answer


async def test_a_running_bot_lists_what_it_did_not_know_or_got_wrong(tmp_path, tracker):
    questions = ["rarm: is the moon made of cheese?", "rarm: how do I reset my password?"]
    async with offline(tmp_path, tracker) as bot:
        await bot.says(questions[0], "bob")
        await bot.says(questions[1])
        await bot.says("rarm: that's wrong")
        assert [row["text"] for row in stored_rows(bot.store) if row["unanswered"]] == questions
