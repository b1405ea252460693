"""The path of a message, with no socket."""

import asyncio

import pytest

from rarm.bot.networks.events import Redacted
from rarm.bot.responders import Answer
from rarm.bot.schema.settings import BotConfig
from support.offline import offline
from support.records import HELP, stored_rows
from support.running import table

QUESTION = "rarm: how do I reset my password?"
SLOW = table("[responders.slow]", kind="slow")


class Slow:
    def __init__(self):
        self.asked, self.release = asyncio.Event(), asyncio.Event()

    async def answer(self, question):
        self.asked.set()
        await self.release.wait()
        return Answer(f"about {question.text}")


@pytest.fixture
async def bot(tmp_path, tracker):
    async with offline(tmp_path, tracker) as bot:
        yield bot


@pytest.fixture
async def waiting(tmp_path, tracker):
    """A bot whose responder is at work on a question, with that and the responder."""
    async with offline(tmp_path, tracker, SLOW, responders={"slow": (slow := Slow())}) as bot:
        question = await bot.receive("rarm: tell me of dragons")
        await bot.bot.pipeline.catch_up()
        await slow.asked.wait()
        yield bot, question, slow


def decisions(bot):
    return [row["decision"] for row in stored_rows(bot.bot.store)]


async def test_a_call_a_follow_up_and_others_talk(bot):
    for line in QUESTION, "thanks, and how do I change my username?", "bob: lunch at noon?":
        await bot.says(line)
    assert bot.answers() == [
        "how do I reset my password? Use the reset link on the login page.",
        "how do I change my username? Open Settings, then Profile.",
    ]
    assert decisions(bot) == ["named", "own", "inferred", "own", "for_other"]


async def test_a_decision_is_stored_before_its_answer_is_sent(bot, monkeypatch):
    seen = []
    monkeypatch.setattr(bot.bot.networks[0], "send", lambda _: seen.append(decisions(bot)))
    await bot.says(QUESTION)
    assert seen == [["unsent"]]


async def test_a_command_sees_the_lines_of_its_own_batch(bot):
    await bot.receive("bob: good morning")
    await bot.says("rarm: !why")
    assert "for someone else" in bot.answers()[0]


async def test_a_command_that_was_stored_before_a_crash_is_run_as_it_was_parsed(tmp_path, tracker):
    async with offline(tmp_path, tracker) as bot:
        await bot.receive("!whom 0")
    async with offline(tmp_path, tracker, table("[bot]", prefix=".")) as bot:
        await bot.settle()
    assert bot.answers() == ["Give a number from 1 to 10, a nick, or both."]


async def test_a_line_off_the_record_is_answered_and_has_no_id(bot):
    decided = await bot.says(f"{QUESTION[:6]}[nolog] {QUESTION[6:]}")
    assert (decided.id, decided.reason, decisions(bot)) == (None, "named", [])


@pytest.mark.parametrize("start", ["", "[nolog] "])
async def test_a_call_without_punctuation_is_answered_and_talk_about_the_bot_is_not(bot, start):
    for text in "rarm is so slow today", "how do I reset my password rarm?":
        await bot.says(start + text)
    assert [decided.reason for decided in bot.decided][:2] == ["for_room", "named"]
    assert bot.answers() == ["how do I reset my password? Use the reset link on the login page."]
    assert len(decisions(bot)) == (0 if start else 3)


async def test_off_the_record_a_line_without_the_name_meets_no_model(bot, monkeypatch):
    monkeypatch.setattr(bot.bot.tracker, "observe_channels", lambda _: pytest.fail("it was judged"))
    assert await bot.says("[nolog] how do I reset my password?") is None


async def test_an_observing_bot_answers_only_about_privacy(tmp_path, tracker):
    async with offline(tmp_path, tracker, table("[bot]", mode="observe")) as bot:
        reasons = [(await bot.says(line)).reason for line in (QUESTION, "!help", "!privacy")]
    assert (reasons, len(bot.sent)) == (["observed", "observed", "command"], 1)


async def test_a_failing_command_costs_only_its_own_answer(bot, monkeypatch):
    monkeypatch.setattr("rarm.bot.commands.wording.whom", None)
    assert [(await bot.says(line)).reason for line in ("!whom", QUESTION)] == ["failed", "named"]


async def test_a_slow_answer_is_marked_unfinished_until_it_comes(waiting):
    bot, _, slow = waiting
    assert decisions(bot) == ["unfinished"]
    slow.release.set()
    await bot.settle()
    assert (decisions(bot), bot.answers()) == (["named", "own"], ["about tell me of dragons"])


@pytest.mark.parametrize(("order", "reason"), [("!quiet", "quiet"), ("!notyou", "dismissed")])
async def test_an_order_holds_back_an_answer_that_is_under_way(waiting, order, reason):
    bot, _, slow = waiting
    await bot.receive(order, moderator=True)
    await bot.bot.pipeline.catch_up()
    slow.release.set()
    await bot.settle()
    assert (decisions(bot)[0], len(bot.sent)) == (reason, 1)


async def test_a_switch_to_observing_holds_back_an_answer_that_is_under_way(waiting):
    bot, _, slow = waiting
    current = bot.bot.current
    current.config = current.config.model_copy(update={"bot": BotConfig(mode="observe")})
    slow.release.set()
    await bot.settle()
    assert (decisions(bot), bot.sent) == (["observed"], [])


async def test_a_question_that_is_erased_meanwhile_gets_no_answer(waiting):
    bot, question, slow = waiting
    await bot.bot.receive("net", [Redacted(HELP, question.event_id)], None)
    slow.release.set()
    await bot.settle()
    assert (decisions(bot), bot.sent) == ([], [])


@pytest.mark.parametrize("mode", ["named", "observe"])
async def test_it_types_while_a_slow_responder_works_on_a_call(tmp_path, tracker, mode):
    slow = Slow()
    tables = SLOW, f'[bot]\nmode = "{mode}"'
    async with offline(tmp_path, tracker, *tables, responders={"slow": slow}) as bot:
        await bot.receive("rarm: tell me of dragons")
        await bot.bot.pipeline.catch_up()
        await slow.asked.wait()
        assert bot.network.is_typing == (mode == "named")
        slow.release.set()
        await bot.settle()
        assert not bot.network.is_typing
