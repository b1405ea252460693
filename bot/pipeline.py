"""The path of one message: it is heard, stored, judged, decided on, answered and sent."""

from asyncio import Lock
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from weakref import WeakValueDictionary

from .background import Background
from .commands import Commands, find_commands
from .config.current import CurrentConfig
from .judging.backlog import Backlog
from .judging.live import Judge
from .networks.events import Event, Reply
from .policy.conduct import Conduct
from .policy.gate import Decision, Found, Situation, decide
from .policy.reasons import Reason
from .responders.asking import Responders
from .store import Record, Store
from .store.intake import Received
from .values import Judgement, Post

MAX_UNDER_WAY = 200


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    current: CurrentConfig
    store: Store
    backlog: Backlog
    judge: Judge
    conduct: Conduct
    commands: Commands
    responders: Responders
    background: Background
    finish_erasures: Callable[[], Awaitable[None]]
    send: Callable[[str, Reply], None]  # on the network of that name
    listeners: list[Callable[[Record], None]] = field(default_factory=list)
    _turns: WeakValueDictionary[tuple[int, str], Lock] = field(default_factory=WeakValueDictionary)

    async def hear(self, network: str, events: Sequence[Event], cursor: str | None) -> Received:
        """1. Hear, and 2. store. From here on, a message waits in the backlog."""
        commands = find_commands(events, self.current.config.bot.prefix)
        received = await self.store.run(self.store.add, network, events, cursor, commands)
        self.judge.reread(received.rewritten)
        if received.forgot:
            await self.finish_erasures()  # before the reply says "erased"
        self.backlog.off_record.extend(filter(self.judge.may_call_the_bot, received.off_record))
        return received

    async def catch_up(self) -> None:
        """3. Judge all that waits."""
        async for posts in self.backlog.batches():
            await self._decide(posts, await self.judge.judge(posts))

    async def _decide(self, posts: Sequence[Post], judged: Sequence[Judgement | None]) -> None:
        """4. Decide. Most posts end here, in silence."""
        silent: list[Record] = []
        for post, judgement in zip(posts, judged, strict=True):
            manners = self.current.manners(post.channel)
            judgement = judgement and judgement.at(manners.threshold)
            situation = self.conduct.situation(post, manners, datetime.now(UTC))
            decision = decide(post, judgement, situation)
            if judgement and decision.reason is Reason.unfinished:
                await self._conclude(silent)  # a command may ask about them
                await self._answer(post, judgement, situation)
                silent = []
            else:
                self.conduct.overhear(post, judgement)
                self.conduct.note(post, decision)
                silent.append(Record(post, judgement, decision))
        await self._conclude(silent)

    async def _answer(self, post: Post, judgement: Judgement, situation: Situation) -> None:
        """5. Answer. Commands and the FAQ do so at once, and other responders in the background."""
        self.conduct.take_up(post)
        if post.command:
            found = await self.commands.run(post, post.command)
        elif self.responders.may_be_slow(post) and len(self.background.tasks) < MAX_UNDER_WAY:
            self.conduct.note(post, unfinished := decide(post, judgement, situation))
            await self._save([Record(post, judgement, unfinished)])
            self.background.start(self._answer_later(post, judgement, situation))
            return
        else:
            found = await self.responders.ask(post, judgement, only_faq=True)
        decision = self._decide_again(post, judgement, situation, found)
        self.conduct.note(post, decision)
        await self._send(post, judgement, decision)

    async def _answer_later(self, post: Post, judgement: Judgement, situation: Situation) -> None:
        """One person's questions take turns, so that their answers keep their order."""
        async with self._turns.setdefault((post.channel.id, post.person), Lock()):
            found = await self.responders.ask(post, judgement, only_faq=False)
            if await self.store.run(self.store.history.still_holds, post):
                decision = self._decide_again(post, judgement, situation, found)
                await self._send(post, judgement, decision)

    def _decide_again(
        self, post: Post, judgement: Judgement, situation: Situation, found: Found
    ) -> Decision:
        manners = self.current.manners(post.channel)
        situation = self.conduct.restrained(situation, post, manners, datetime.now(UTC))
        return decide(post, judgement, situation, found)

    async def _send(self, post: Post, judgement: Judgement, decision: Decision) -> None:
        """6. Send. The decision is stored first, so that a crash cannot repeat an answer."""
        await self._conclude([Record(post, judgement, decision)])
        if decision.speaks:
            self.send(post.channel.network, Reply.to(post, decision.items, decision.recipient))

    async def _conclude(self, records: Sequence[Record]) -> None:
        if records:
            await self._save(records)
        for record in records:
            for listener in self.listeners:
                listener(record)

    async def _save(self, records: Sequence[Record]) -> None:
        await self.store.run(self.store.save, records, self.conduct.restraints.take_unsaved())
