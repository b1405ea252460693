"""Who is still waiting."""

import pytest

from rarm.bot.export import unanswered
from rarm.bot.export.transcript import Said
from rarm.bot.policy.gate import DONT_KNOW
from support.offline import offline
from support.records import stored_rows

QUESTION = "does anyone know why my printer shows up twice?"


def line(number, person, text, reply_to=None, **flags):
    basis = "room" if reply_to is None else "inferred"
    row = {"line": number, "text": text, "reply_to": reply_to, "basis": basis}
    return Said(row | {"confidence": 1.0}, person, None, **flags)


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
        ("anyone?", False),
        ("the new release is out, and it is on the mirrors", False),
    ],
)
def test_what_counts_as_a_question(text, asks):
    assert bool(marked(line(1, "ann", text))) == asks
    assert not marked(line(1, "feed", text, automated=True))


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
