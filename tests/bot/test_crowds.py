"""What the bot holds for each conversation is bounded. tests/crowds.py measures it."""

from datetime import UTC, datetime, timedelta

from support.crowd import converse
from support.offline import offline

MOST = 10


async def test_windows_and_pacing_level_off(tmp_path, tracker, monkeypatch):
    monkeypatch.setattr("rarm.bot.judging.live.MAX_WINDOWS", 4 * MOST)
    monkeypatch.setattr("rarm.bot.policy.pacing.MAX_STREAKS", MOST)
    monkeypatch.setattr(tracker, "_channels", {})
    async with offline(tmp_path, tracker) as bot:
        assert await converse(bot, range(6 * MOST)) == 2 * 6 * MOST
        pipeline = bot.bot.pipeline
        assert len(tracker._channels) == 4 * MOST
        assert len(pipeline.policy._pacing._streaks) == MOST
        assert not pipeline._locks


async def test_a_dismissal_ends_with_the_persons_last_line(tmp_path, tracker):
    async with offline(tmp_path, tracker) as bot:
        await converse(bot, range(2))
        await bot.says("!notyou")
        await bot.says("rarm: how do I reset my password?")  # which lifts hers
        held = bot.bot.pipeline.policy.mutes._until
        await bot.bot.jobs.apply_retention()
        assert [person for *_, person in held] == ["guest0", "guest1"]
        bot.store.retention.purge(datetime.now(UTC) + timedelta(days=31), {})
        await bot.bot.jobs.apply_retention()
        assert not held
        assert not bot.store.mutes()
