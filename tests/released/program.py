"""A program written against commit 79328b6. It uses each public name, and must never change."""

import asyncio
from datetime import UTC, datetime

from rarm.bot.responders import Answer, Question, Responder, Turn
from rarm.model import Message, RarmError, Tracker, Verdict

tracker = Tracker(weights=None, encoder=None, device="cpu", threshold=0.5, veto=True, tuned=True)
now = datetime.now(UTC)
first = tracker.observe("#a", "ann", "my drive is not mounting, any ideas?", now)
second = tracker.observe(
    channel="#a", speaker="bob", text="which one?", time=now.timestamp(), reply_to=first.line
)
third = tracker.observe("#a", "ann", "the external one", addressee="bob")
assert (second.addressee, second.basis, third.actionable) == ("ann", "explicit", True)
fields = first.as_dict() | {"time": first.time}
assert Verdict(**fields) == first
assert list(fields)[:10] == [
    *("line", "time", "speaker", "text", "addressee", "basis", "confidence", "actionable"),
    *("reply_to", "conversation"),
]

messages = [
    Message(line=1, time=now, speaker="ann", text="hello"),
    Message(line=2, time=now, speaker="bob", text="hi", addressee="ann", reply_to=1),
]
assert tracker.observe_all("#b", messages) == tracker.observe_channels({"#c": messages})["#c"]
assert [verdict.conversation for verdict in tracker.hindsight(messages)] == [1, 1]
tracker.forget("#a")
assert tracker.observe("#a", "ann", "back").line == 1
assert tracker.embed(["one", "two"]).shape == (2, 384)
try:
    Tracker(threshold=2)
except RarmError as error:
    print(error)


class Echo(Responder):
    async def answer(self, question: Question) -> Answer | None:
        return Answer(text=f"{question.conversation[0].text} {question.text}", generated=False)


turns = [Turn(speaker="rarm", text="ask", from_bot=True)]
asked = Question(
    network="n", channel=None, speaker="ann", text="away", inferred=True, conversation=turns
)
print(asyncio.run(Echo().answer(asked)).text)
