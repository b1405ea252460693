"""What a newcomer could not see reaches no responder, and leaves no queue."""

from datetime import UTC, datetime

from rarm.bot.responders import Answer
from support.offline import offline
from support.running import table

PARROT = table("[responders.parrot]", kind="webhook", url="http://127.0.0.1:1/")


class Parrot:
    async def answer(self, question):
        return Answer(" ".join(["You said:", *(turn.text for turn in question.conversation)]))


async def test_a_responder_is_shown_only_what_all_have_seen(tmp_path, tracker):
    async with offline(tmp_path, tracker, PARROT, responders={"parrot": Parrot()}) as bot:
        await bot.says("rarm: the vault opens at noon")
        assert "vault" in (await bot.says("rarm: what did I say?")).answer
        bot.network.last_arrival = datetime.now(UTC)
        assert (await bot.says("rarm: what did I say?")).answer == "You said:"


async def test_a_waiting_quotation_is_dropped_when_a_newcomer_comes(tmp_path, tracker):
    async with offline(tmp_path, tracker) as bot:
        await bot.says("the vault opens at noon")
        bot.network.blocked = True
        await bot.says("!whom")
        await bot.says("rarm: how do I reset my password?")
        assert len(bot.network.waiting) == 2
        bot.network.last_arrival = datetime.now(UTC)
        bot.network.blocked = False
        await bot.settle()
        assert bot.answers() == [
            "how do I reset my password? Use the reset link on the login page."
        ]
