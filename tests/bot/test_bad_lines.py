"""No line, however odd, halts the lines behind it."""

from secrets import token_hex

import pytest
from sqlalchemy import text

from rarm.bot import health
from rarm.bot.policy.state import PolicyState
from rarm.bot.values import Place
from support.offline import offline
from support.records import happened, heard, stored_rows
from support.running import table

QUESTION = "rarm: how do I reset my password?"


@pytest.fixture
async def bot(tmp_path, tracker, config):
    async with offline(tmp_path, tracker, table("[store]", url=config.url)) as bot:
        yield bot


async def test_every_field_from_outside_is_bounded(bot):
    long = token_hex(4000)
    ids = ["event_id", "thread", "person", "account", "called_person", "reply_to_event"]
    lines = [heard("odd", **{field: long}) for field in ids]
    lines += [heard("odd", long, person="x"), heard("odd", place=Place(long, long))]
    await bot.bot.receive("net", [*lines, happened("kick", long, other_person=long)], None)
    assert (await bot.says(QUESTION)).reason == "named"
    assert [row["text"] for row in stored_rows(bot.store)].count("odd") == len(lines)


async def test_a_line_that_cannot_be_stored_is_passed_over(bot, caplog):
    with bot.store.engine.begin() as connection:
        connection.execute(text("ALTER TABLE messages ADD odd INTEGER CHECK (text <> 'poison')"))
    await bot.bot.receive("net", [heard("before"), heard("poison"), heard("after")], "s1")
    assert [row["text"] for row in stored_rows(bot.store)] == ["before", "after"]
    assert bot.store.cursor("net") == "s1"
    assert "passed over a line" in caplog.text
    assert bot.bot.pipeline.intake_health.alive
    await bot.bot.receive("net", [heard("poison") for _ in range(3)], None)
    assert not bot.bot.pipeline.intake_health.alive


async def test_a_line_that_cannot_be_decided_is_passed_over(bot, monkeypatch, caplog):
    def situation(policy, post, *others, sound=PolicyState.situation):
        if post.text == "poison":
            raise ValueError("unforeseen")
        return sound(policy, post, *others)

    monkeypatch.setattr(PolicyState, "situation", situation)
    for line in "before", "poison", "after":
        await bot.receive(line)
    await bot.says(QUESTION)
    decisions = [row["decision"] for row in stored_rows(bot.store)]
    assert [line for line, decision in enumerate(decisions) if decision in ("unjudged", None)] == [
        1
    ]
    assert len(bot.answers()) == 1
    assert "cannot be decided" in caplog.text


def test_work_that_hangs_has_stopped(monkeypatch):
    monkeypatch.setattr(health, "STALLED_SECONDS", -1)
    stage = health.StageHealth()
    with stage.working():
        assert not stage.alive
    assert stage.alive
