"""The path of one message: it is heard, stored, judged, decided on, answered and sent."""

import logging
from asyncio import Lock
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from weakref import WeakValueDictionary

from rarm.model import RarmError

from .background import Background
from .commands import Commands, find_commands
from .config.current import CurrentConfig
from .health import StageHealth
from .judging.backlog import Backlog
from .judging.live import Judge
from .networks.audience import Audience
from .networks.events import Dispatch, Event, Reply
from .networks.limits import bounded
from .policy.gate import Decision, Found, Situation, decide
from .policy.reasons import Reason
from .policy.state import PolicyState
from .responders.asking import Responders
from .store import Record, Store
from .store.intake import Received
from .values import Channel, Judgement, Post

logger = logging.getLogger(__name__)

MAX_UNDER_WAY = 200


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    current: CurrentConfig
    store: Store
    backlog: Backlog
    judge: Judge
    policy: PolicyState
    commands: Commands
    responders: Responders
    background: Background
    audience: Callable[[Channel], Audience]
    send: Callable[[str, Dispatch], None]  # on the network of that name
    listeners: list[Callable[[Record], None]] = field(default_factory=list)
    intake: StageHealth = field(default_factory=StageHealth)
    _turns: WeakValueDictionary[tuple[int, str], Lock] = field(default_factory=WeakValueDictionary)

    async def hear(self, network: str, events: Sequence[Event], cursor: str | None) -> Received:
        """1. Hear, and 2. store. From here on, a message waits in the backlog."""
        try:
            with self.intake.working():
                events = list(map(bounded, events))
                commands = find_commands(events, self.current.config.bot.prefix)
                received = await self.store.run(self.store.add, network, events, cursor, commands)
        except RarmError:
            raise
        except Exception:
            return await self._hear_singly(network, events, cursor)
        if events:
            self.intake.note(succeeded=True)
        self.backlog.off_record.extend(filter(self.judge.may_call_the_bot, received.off_record))
        return received

    async def _hear_singly(
        self, network: str, events: Sequence[Event], cursor: str | None
    ) -> Received:
        """So that only the line at fault is lost."""
        if len(events) + bool(cursor) <= 1:
            logger.exception("%s: passed over a line that cannot be stored", network)
            self.intake.note(succeeded=False)
            return Received()
        each = [await self.hear(network, [event], None) for event in events]
        await self.hear(network, [], cursor)
        return Received(newcomers=[new for received in each for new in received.newcomers])

    async def catch_up(self) -> None:
        """3. Judge all that waits."""
        async for posts in self.backlog.batches():
            try:
                with self.judge.health.working():
                    await self._decide(posts, await self.judge.judge(posts))
            except RarmError:
                raise
            except Exception:
                if self.backlog.slow_down(posts):
                    continue
                logger.exception("Passed over message %s, which cannot be decided", posts[0].id)
                self.judge.health.note(succeeded=False)
                await self.store.run(self.store.replace_reason, posts, None, Reason.unjudged)

    async def _decide(self, posts: Sequence[Post], judged: Sequence[Judgement | None]) -> None:
        """4. Decide. Most posts end here, in silence."""
        silent: list[Record] = []
        for post, judgement in zip(posts, judged, strict=True):
            settings = self.current.settings(post.channel)
            judgement = judgement and judgement.at(settings.threshold)
            situation = self.policy.situation(post, settings, datetime.now(UTC))
            decision = decide(post, judgement, situation)
            if judgement and decision.reason is Reason.unfinished:
                await self._conclude(silent)  # a command may ask about them
                await self._answer(post, judgement, situation)
                silent = []
            else:
                self.policy.overhear(post, judgement)
                self.policy.note(post, decision)
                silent.append(Record(post, judgement, decision))
        await self._conclude(silent)

    async def _answer(self, post: Post, judgement: Judgement, situation: Situation) -> None:
        """5. Answer. Most commands and the FAQ do so at once, and the rest in the background."""
        self.policy.take_up(post)
        if self._goes_to_background(post):
            self.policy.note(post, unfinished := decide(post, judgement, situation))
            await self._save([Record(post, judgement, unfinished)])
            self.background.start(self._answer_later(post, judgement, situation))
            return
        found = await self._find(post, judgement, only_faq=True)
        decision = self._decide_again(post, judgement, situation, found)
        self.policy.note(post, decision)
        await self._send(post, judgement, decision, found)

    def _goes_to_background(self, post: Post) -> bool:
        if post.command:
            return self.commands.may_be_slow(post.command)
        return self.responders.may_be_slow(post) and len(self.background.tasks) < MAX_UNDER_WAY

    async def _answer_later(self, post: Post, judgement: Judgement, situation: Situation) -> None:
        """One person's questions take turns, so that their answers keep their order."""
        async with self._turns.setdefault((post.channel.id, post.person), Lock()):
            if await self.store.run(self.store.may_answer, post):
                found = await self._find(post, judgement, only_faq=False)
                decision = self._decide_again(post, judgement, situation, found)
                await self._send(post, judgement, decision, found)

    async def _find(self, post: Post, judgement: Judgement, only_faq: bool) -> Found:
        if post.command:
            return await self.commands.run(post, post.command)
        return await self.responders.ask(post, judgement, only_faq)

    def _decide_again(
        self, post: Post, judgement: Judgement, situation: Situation, found: Found
    ) -> Decision:
        settings = self.current.settings(post.channel)
        situation = self.policy.with_mutes(situation, post, settings, datetime.now(UTC))
        return decide(post, judgement, situation, found)

    async def _send(
        self, post: Post, judgement: Judgement, decision: Decision, found: Found
    ) -> None:
        """6. Send. The decision is stored first, so that a crash cannot repeat an answer."""
        record = Record(post, judgement, decision)
        if not decision.speaks:
            await self._conclude([record])
            return
        unsent = replace(record, decision=decision.until_sent())
        await self._save([unsent])

        async def finish(sent: bool) -> None:
            if sent and post.id:
                await self.store.run(
                    self.store.replace_reason, [post], Reason.unsent, decision.reason
                )
            self._tell([record if sent else unsent])

        dispatch = Dispatch(
            Reply.to(post, decision),
            patience_seconds=self.current.settings(post.channel).stale_seconds,
            still_wanted=partial(self._is_still_wanted, post, found),
            done=lambda sent: self.background.start(finish(sent)),
        )
        self.send(post.channel.network, dispatch)

    async def _is_still_wanted(self, post: Post, found: Found) -> bool:
        """Not after an erasure, or once someone has come who could not see what it quotes."""
        if not await self.store.run(self.store.may_answer, post):
            return False
        return all(map(self.audience(post.channel).could_see, found.quoted))

    async def _conclude(self, records: Sequence[Record]) -> None:
        if records:
            await self._save(records)
            self._tell(records)

    async def _save(self, records: Sequence[Record]) -> None:
        await self.store.run(self.store.save, records, self.policy.mutes.take_unsaved())

    def _tell(self, records: Sequence[Record]) -> None:
        for record in records:
            for listener in self.listeners:
                listener(record)
