"""Takes each stored message through the models, the gate and the responder."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import TypeVar

from rarm.model import Tracker

from .commands import Invocation, parse_command, request
from .config import BotConfig, Manners
from .faq import Faq
from .gate import MAY_ANSWER, Reason, Situation, gate
from .network import Network, Reply
from .pacing import Pacing
from .restraints import Restraints
from .store import Store
from .store.tables import Record
from .store.worker import StoreWorker
from .windows import Windows, judge_by_name

logger = logging.getLogger(__name__)

T = TypeVar("T")
JUDGED_AT_ONCE = 64
FETCHED_AT_ONCE = 1000
PATIENCE_SECONDS = 5
DONT_KNOW = "I don't know that one, sorry."


class Responding:
    """The store is the queue: a message waits there until it has a decision."""

    def __init__(
        self,
        config: BotConfig,
        networks: Mapping[str, Network],
        store: Store,
        run: StoreWorker,
        tracker: Tracker,
        faq: Faq,
    ) -> None:
        self.config, self.networks, self.store, self.run, self.faq = (
            config,
            networks,
            store,
            run,
            faq,
        )
        self.default_threshold = tracker.threshold
        self.on_decision: Callable[[Record], None] = lambda record: None
        self._windows = Windows(tracker, store.window)
        self._pacing = Pacing(config)
        self._restraints = Restraints(store.restraints())
        self._models = ThreadPoolExecutor(1, "models")
        self._rewritten: set[int] = set()

    def forget(self, channel_ids: set[int]) -> None:
        """These channels' stored messages have changed, so their windows must be read again."""
        self._rewritten |= channel_ids

    async def catch_up(self) -> None:
        """Decide every waiting message. In a long flood, the busiest channels skip the models."""
        behind_since = time.monotonic()
        while True:
            flooded = time.monotonic() - behind_since > PATIENCE_SECONDS
            limit = FETCHED_AT_ONCE if flooded else JUDGED_AT_ONCE
            records = await self.run(self.store.undecided, list(self.networks), limit)
            if not records:
                return
            if len(records) < JUDGED_AT_ONCE:
                behind_since = time.monotonic()
            await self._judge(records)
            await self._decide(records)

    async def _judge(self, records: Sequence[Record]) -> None:
        for record in records:
            judge_by_name(record, self.networks[record.channel.network].my_name)
        chat = [record for record in records if not record.aside]
        if len(chat) > JUDGED_AT_ONCE:
            logger.warning("Flood: %d messages go unjudged", len(chat) - JUDGED_AT_ONCE)
            load = Counter(record.channel_id for record in chat)
            calmest = sorted(chat, key=lambda record: (load[record.channel_id], -record.id))
            chat = sorted(calmest[:JUDGED_AT_ONCE], key=lambda record: record.id)
        rewritten, self._rewritten = self._rewritten, set()
        await self._on_model_thread(lambda: self._windows.forget(rewritten))
        await self._on_model_thread(lambda: self._windows.judge(chat))

    async def _decide(self, records: Sequence[Record]) -> None:
        """Each decision is stored before its answer is sent, so a crash cannot repeat one."""
        silent: list[Record] = []
        for record in records:
            reason = self._gate(record)
            record.reason = reason.name
            if reason in MAY_ANSWER:
                await self._save(silent)  # a command may ask about them
                await self._answer(record, reason)
                silent = []
                continue
            if reason in (Reason.rate_limit, Reason.loop):
                self._pacing.note(record, answered=False)
            silent.append(record)
        await self._save(silent)

    def _gate(self, record: Record) -> Reason:
        manners = self._manners(record)
        threshold = self.default_threshold if manners.threshold is None else manners.threshold
        sure = record.basis == "inferred" and (record.confidence or 0) >= threshold
        record.actionable = record.basis == "explicit" or sure
        situation = Situation(
            mode=manners.mode,
            prefixed=record.text.startswith(self.config.prefix),
            stale=(datetime.now(UTC) - record.time).total_seconds() > self.config.stale_seconds,
            quiet=self._restraints.holds("quiet", record),
            ignored=self._restraints.holds("ignored", record),
            dismissed=self._restraints.holds("dismissed", record),
            rate_limited=self._pacing.rate_limited(record),
            looping=self._pacing.looping(record),
        )
        return gate(record, situation)

    async def _answer(self, record: Record, reason: Reason) -> None:
        try:
            reason, items = await self._compose(record, reason)
        except Exception:
            logger.exception("Could not answer message %d", record.id)
            reason, items = Reason.failed, []
        self._pacing.note(record, answered=bool(items))
        if items and self._manners(record).mode == "observe":
            reason = Reason.observed
        # A command's output quotes other messages, which may be erased before this one.
        record.reason, record.answer = (
            reason.name,
            None if record.aside else "\n".join(items) or None,
        )
        await self._save([record])
        if items and reason is not Reason.observed:
            reply = Reply(
                place=record.channel.place,
                event_id=record.event_id,
                thread=record.thread,
                person=record.person,
                speaker=record.speaker,
                items=items,
            )
            self.networks[record.channel.network].send(reply)

    async def _compose(self, record: Record, reason: Reason) -> tuple[Reason, list[str]]:
        if command := parse_command(record, self.config.prefix):
            members = self.networks[record.channel.network].members(record.channel.place)
            invocation = Invocation(record, members, self.config, self.store, self._restraints)
            return reason, await self.run(invocation.run, command)
        if self._restraints.holds("dismissed", record):
            self._restraints.lift("dismissed", record.channel_id, record.person)
        if answer := await self._on_model_thread(lambda: self.faq.answer(request(record))):
            return reason, answer.splitlines()
        return (
            (Reason.no_answer, []) if reason is Reason.inferred else (Reason.unknown, [DONT_KNOW])
        )

    async def _save(self, records: Sequence[Record]) -> None:
        if records:
            await self.run(self.store.save, records, self._restraints.take_unsaved())
        for record in records:
            self.on_decision(record)

    def _manners(self, record: Record) -> Manners:
        return self.networks[record.channel.network].manners(record.channel.place).over(self.config)

    async def _on_model_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._models, work)
