"""Which of the bot's verdicts get a second opinion, and which stored lines it may be shown."""

from collections.abc import Callable
from dataclasses import dataclass

from rarm.chat.message import Opinion, Verdict

from ..config.current import CurrentConfig
from ..networks.audience import Audience
from ..policy import gate
from ..policy.gate import Situation
from ..store import Record, Store
from ..store.names import HashedNames
from ..store.quoting import Quoting
from ..values import Channel, Post
from .excerpt import excerpt
from .live import WINDOW, Judge
from .second_opinion import SecondOpinion, revised


@dataclass
class Doubts:
    current: CurrentConfig
    store: Store
    judge: Judge
    audience: Callable[[Channel], Audience]
    second_opinion: SecondOpinion | None  # SIGHUP replaces it

    def worth_asking(self, post: Post, verdict: Verdict, situation: Situation) -> bool:
        """Only if the bot could speak after a yes. A line that is off the record never leaves."""
        if post.off_record or not (self.second_opinion and verdict.doubtful):
            return False
        agreed = self._revised(post, verdict, "yes")
        silence = gate.reason_for_silence(post, agreed, situation)
        withheld = gate.reason_to_withhold(agreed, situation)
        return not (silence or withheld or situation.mode == "observe")

    async def resolve(self, post: Post, verdict: Verdict) -> Verdict:
        """Without a yes or a no, the verdict stands."""
        shown = await self.store.run(self._excerpt, post, self.audience(post.channel))
        if not (shown and self.second_opinion):
            return verdict
        return self._revised(post, verdict, await self.second_opinion.ask(shown))

    def _revised(self, post: Post, verdict: Verdict, opinion: Opinion) -> Verdict:
        threshold = self.current.settings(post.channel).threshold
        if threshold is None:
            threshold = self.judge.tracker.threshold
        return revised(verdict, self.judge.message(post), opinion, threshold)

    def _excerpt(self, post: Post, audience: Audience) -> str | None:
        """None if the post itself may not be quoted, or has been taken back. Blocks."""
        history = self.store.history
        records = [*history.in_thread(post, WINDOW), Record(post)]
        allowed = Quoting(history, audience).allowed(records)
        if records[-1] not in allowed or not self.store.may_answer(post):
            return None
        names = {record.post.speaker: record.post.person for record in records}
        names |= {name: person for person, name in audience.members.items()}
        absent = HashedNames(self.store.engine, [post.channel.network], names.values())
        return excerpt([self.judge.message(r.post) for r in allowed], names, absent.find)
