"""The path of one message, in five steps.

1. Store it, as a `Post`. One that its author keeps off the record, with `[nolog]` or by opting
   out, stays in memory and is passed to no other service.
2. Judge whom it is for. That is its `Verdict`.
3. Decide whether to answer. The rules are the pure functions of `gate`. They see the verdict and
   the `Situation`, such as mutes and rate limits, which `policy` keeps track of.
4. Find a reply. The reply, or the reason for silence, is the `Decision`.
5. Send it. A `Record` is a post with its verdict and decision.

A stored post waits in the backlog until it has a decision, so even a crash repeats no answer.
"""

import logging
from asyncio import Lock, TaskGroup
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from weakref import WeakValueDictionary

from rarm.chat.message import Verdict

from .background import Background
from .commands import Commands, find_commands
from .config.current import CurrentConfig
from .health import StageHealth
from .judging.backlog import Backlog
from .judging.doubts import Doubts
from .judging.live import Judge
from .networks.audience import Audience
from .networks.events import Dispatch, Event, Reply
from .networks.limits import bounded
from .policy import gate
from .policy.gate import Decision, Situation
from .policy.reasons import Reason
from .policy.state import PolicyState
from .responders.dialogue import Dialogue
from .retry import run_with_retries
from .store import Record, Store
from .values import Channel, Post

logger = logging.getLogger(__name__)

MAX_BACKGROUND_ANSWERS = 200
UNFINISHED = Decision(Reason.unfinished)  # what is stored while work goes on in the background


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    current: CurrentConfig  # a reload changes it
    store: Store
    backlog: Backlog
    judge: Judge
    second_opinions: Doubts
    policy: PolicyState
    commands: Commands
    dialogue: Dialogue  # finds the reply to anything but a command
    background: Background
    audience: Callable[[Channel], Audience]  # who is there now
    send: Callable[[str, Dispatch], None]  # on the network of that name
    typing: Callable[[Channel], AbstractContextManager[None]]
    listeners: list[Callable[[Record], None]] = field(default_factory=list)
    intake_health: StageHealth = field(default_factory=StageHealth)
    _catching_up: Lock = field(default_factory=Lock)
    # A lock is here only for as long as some task holds it or waits for it.
    _locks: WeakValueDictionary[tuple[int, str], Lock] = field(default_factory=WeakValueDictionary)

    async def receive(
        self, network: str, events: Sequence[Event], cursor: str | None
    ) -> list[tuple[Channel, str]]:
        """1. Store the events, and the `cursor` to resume from. Returns first-time joiners."""
        newcomers = []

        async def store_batch(batch: Sequence[Event | str]) -> None:
            new = [bounded(item) for item in batch if not isinstance(item, str)]  # cut to size
            position = cursor if cursor in batch else None
            commands = find_commands(new, self.current.config.bot.prefix)
            with self.intake_health.working():
                received = await self.store.run(self.store.add, network, new, position, commands)
            if new:
                self.intake_health.note(succeeded=True)
            newcomers.extend(received.newcomers)
            self.backlog.off_record.extend(filter(self._may_be_for_the_bot, received.off_record))

        # The cursor goes last, so a line-by-line retry stores it only after all the events.
        batch: Sequence[Event | str] = [*events, cursor] if cursor else events
        async for _, error in run_with_retries(store_batch, batch):
            logger.error("%s: passed over a line that cannot be stored", network, exc_info=error)
            self.intake_health.note(succeeded=False)
        return newcomers

    def _may_be_for_the_bot(self, post: Post) -> bool:
        asks_for_an_entry = bool(self.dialogue.factoid(post.text))  # of the FAQ, as in `!wifi`
        return asks_for_an_entry or self.judge.may_call_the_bot(post)

    async def catch_up(self) -> None:
        """Take all that waits in the backlog through the other steps."""
        async with self._catching_up:
            async for posts in self.backlog.batches():
                decide = partial(self._judge_and_decide, decided=set())
                async for post, error in run_with_retries(decide, posts):
                    logger.error("Message %s cannot be decided", post.id, exc_info=error)
                    self.judge.health.note(succeeded=False)
                    await self.store.run(self.store.replace_reason, post, None, Reason.unjudged)

    async def _judge_and_decide(self, batch: Sequence[Post], decided: set[Post]) -> None:
        """2. Judge. A retry of a failed batch skips what is already `decided`."""
        posts = [post for post in batch if post not in decided]
        with self.judge.health.working():
            verdicts = await self.judge.judge(posts)
            await self._decide(zip(posts, verdicts, strict=True), decided)

    async def _decide(
        self, judged: Iterable[tuple[Post, Verdict | None]], decided: set[Post]
    ) -> None:
        """3. Decide whether to answer. Where the models failed, a post has no verdict."""
        silent: list[Record] = []  # saved together, as most lines get no answer
        for post, verdict in judged:
            verdict, situation = await self._gate_inputs(post, verdict)
            if verdict and self._needs_second_opinion(post, verdict, situation):
                await self._save([Record(post, verdict, UNFINISHED)])
                lock = self._lock_for(post)
                self.background.start(self._decide_later(post, verdict, lock))
                decided.add(post)
            elif reason := gate.reason_for_silence(post, verdict, situation):
                silent.append(self._stay_silent(post, verdict, reason))
            elif verdict:
                await self._save_and_notify(silent)  # a command may ask about them
                decided.update(record.post for record in silent)
                silent = []
                await self._answer(post, verdict, situation)
                decided.add(post)
        await self._save_and_notify(silent)

    async def _gate_inputs(
        self, post: Post, verdict: Verdict | None
    ) -> tuple[Verdict | None, Situation]:
        """A reply to the bot's "Do you mean ...?" is for the bot, whatever the models say."""
        settings = self.current.settings(post.channel)
        situation = self.policy.situation(post, settings, datetime.now(UTC))
        if not verdict:
            return None, situation
        verdict = gate.with_threshold(verdict, settings.threshold)
        bot = self.judge.my_name(post.channel)
        verdict, invited = await self.dialogue.recognise(post, verdict, bot)
        if invited:
            situation = replace(situation, invited=True)
        return verdict, situation

    def _needs_second_opinion(self, post: Post, verdict: Verdict, situation: Situation) -> bool:
        return self._can_start_task() and self.second_opinions.worth_asking(
            post, verdict, situation
        )

    async def _decide_later(self, post: Post, verdict: Verdict, lock: Lock) -> None:
        """Ask a language model at once, but act only after this person's earlier lines.

        No post that is off the record gets a second opinion, so all responders may see this one.
        """
        async with TaskGroup() as tasks:
            second_opinion = tasks.create_task(self.second_opinions.resolve(post, verdict))
            async with lock:
                verdict = await second_opinion
                settings = self.current.settings(post.channel)
                situation = self.policy.situation(post, settings, datetime.now(UTC))
                if reason := gate.reason_for_silence(post, verdict, situation):
                    await self._save_and_notify([self._stay_silent(post, verdict, reason)])
                elif await self._may_still_answer(post):
                    self.policy.begin_answer(post)
                    await self._answer_now(post, verdict, situation, only_faq=False)

    def _stay_silent(self, post: Post, verdict: Verdict | None, reason: Reason) -> Record:
        decision = Decision(reason)
        self.policy.note_help_given(post, verdict)  # the bot keeps out where someone helps
        self.policy.count_towards_limits(post, decision)
        return Record(post, verdict, decision)

    async def _answer(self, post: Post, verdict: Verdict, situation: Situation) -> None:
        """4. Answer. Most commands and the FAQ do so at once, and the rest in the background."""
        self.policy.begin_answer(post)
        if not self._goes_to_background(post):
            await self._answer_now(post, verdict, situation, only_faq=True)
            return
        # An operator who tries the bot out has some answers found and stored, but never sent.
        if not gate.reason_to_withhold(verdict, situation):
            self.policy.count_towards_limits(post, UNFINISHED)  # now, before more lines come
        await self._save([Record(post, verdict, UNFINISHED)])
        lock = self._lock_for(post)
        self.background.start(self._answer_later(post, verdict, situation, lock))

    def _goes_to_background(self, post: Post) -> bool:
        """Once too much is under way, a question gets the FAQ's answer at once, out of order."""
        if post.command:
            return self.commands.may_be_slow(post.command)
        has_earlier_answer = (post.channel.id, post.person) in self._locks
        may_be_slow = has_earlier_answer or self.dialogue.responders.may_be_slow(post)
        return may_be_slow and self._can_start_task()

    def _can_start_task(self) -> bool:
        return len(self.background.tasks) < MAX_BACKGROUND_ANSWERS

    def _lock_for(self, post: Post) -> Lock:
        """One lock for each person in a channel, so that their answers keep their order."""
        return self._locks.setdefault((post.channel.id, post.person), Lock())

    async def _answer_now(
        self, post: Post, verdict: Verdict, situation: Situation, only_faq: bool
    ) -> None:
        decision = await self._find_reply(post, verdict, situation, only_faq)
        self.policy.count_towards_limits(post, decision)
        await self._send(post, verdict, decision)

    async def _answer_later(
        self, post: Post, verdict: Verdict, situation: Situation, lock: Lock
    ) -> None:
        async with lock:
            if not await self._may_still_answer(post):
                return
            will_speak = gate.is_owed_a_reply(post, verdict, situation)  # if only to say "no idea"
            with self.typing(post.channel) if will_speak else nullcontext():
                only_faq = post.off_record
                decision = await self._find_reply(post, verdict, situation, only_faq)
            await self._send(post, verdict, decision)

    async def _find_reply(
        self, post: Post, verdict: Verdict, situation: Situation, only_faq: bool
    ) -> Decision:
        """`only_faq` leaves out the other responders, which may be slow or pass the text on."""
        if post.command:
            found = await self.commands.run(post, post.command)
        else:
            found = await self.dialogue.answer(post, verdict, only_faq)
        settings = self.current.settings(post.channel)
        situation = self.policy.refresh(situation, post, settings, datetime.now(UTC))
        return gate.choose_reply(post, verdict, situation, found)

    async def _send(self, post: Post, verdict: Verdict, decision: Decision) -> None:
        """5. Send. The decision is stored first, so that a crash cannot repeat an answer."""
        record = Record(post, verdict, decision)
        if not decision.speaks:
            await self._save_and_notify([record])
            return
        self.policy.note_reply(post, verdict, decision)
        unsent = Record(post, verdict, replace(decision, reason=Reason.unsent))
        await self._save([unsent])

        async def done(sent: bool) -> None:
            if not sent:
                self.policy.note_unsent(post, decision)
            elif not post.off_record:
                await self.store.run(
                    self.store.replace_reason, post, Reason.unsent, decision.reason
                )
            self._notify(record if sent else unsent)

        dispatch = Dispatch(
            Reply.to(post, decision),
            patience_seconds=self.current.settings(post.channel).stale_seconds,
            still_wanted=partial(self._is_still_wanted, post, decision),
            done=lambda sent: self.background.start(done(sent)),
        )
        self.send(post.channel.network, dispatch)

    async def _is_still_wanted(self, post: Post, decision: Decision) -> bool:
        """Not after an erasure, or once someone has come who could not see what it quotes."""
        if not await self._may_still_answer(post):
            return False
        audience = self.audience(post.channel)
        return all(map(audience.could_see, decision.quoted))

    async def _may_still_answer(self, post: Post) -> bool:
        """Not if it was erased or edited while it waited."""
        return await self.store.run(self.store.may_answer, post)

    async def _save_and_notify(self, records: Sequence[Record]) -> None:
        if records:
            await self._save(records)
        for record in records:
            self._notify(record)

    async def _save(self, records: Sequence[Record]) -> None:
        """A mute is stored in one transaction with the command that set it."""
        await self.store.run(self.store.save, records, self.policy.mutes.take_unsaved())

    def _notify(self, record: Record) -> None:
        for listener in self.listeners:
            listener(record)
