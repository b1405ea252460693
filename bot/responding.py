"""Takes each stored message through the models and the gate, and on to its answer."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from rarm.model import Tracker

from .answering import Answering
from .gate import MAY_ANSWER, Reason, Situation, gate
from .store.tables import Record
from .windows import Windows, judge_by_name

logger = logging.getLogger(__name__)

JUDGED_AT_ONCE = 128
FETCHED_AT_ONCE = 2000
PATIENCE_SECONDS = 5
MAX_UNSTORED = 200


class Responding:
    """The store is the queue: a message waits there until it has a decision."""

    def __init__(self, answering: Answering, tracker: Tracker) -> None:
        self.answering, self.settings, self.store = answering, answering.settings, answering.store
        self.default_threshold = tracker.threshold
        self.unstored: deque[Record] = deque(maxlen=MAX_UNSTORED)  # the models never see these
        self.behind = False
        self._windows = Windows(tracker, self.store.window)
        self._models = ThreadPoolExecutor(1, "models")
        self._rewritten: set[int] = set()

    def forget(self, channel_ids: set[int]) -> None:
        """These channels' stored messages have changed, so their windows must be read again."""
        self._rewritten |= channel_ids

    async def catch_up(self) -> None:
        """Decide every waiting message. In a long flood, the busiest channels skip the models."""
        behind_since, networks = time.monotonic(), list(self.settings.networks)
        while True:
            flooded = time.monotonic() - behind_since > PATIENCE_SECONDS
            unstored = [self.unstored.popleft() for _ in range(len(self.unstored))]
            limit = FETCHED_AT_ONCE if flooded else JUDGED_AT_ONCE
            records = await self.answering.run(self.store.undecided, networks, limit)
            self.behind = len(records) > JUDGED_AT_ONCE // 2
            if not records and not unstored:
                return
            if len(records) < JUDGED_AT_ONCE:
                behind_since = time.monotonic()
            for record in records + unstored:
                judge_by_name(record, self.settings.networks[record.channel.network].my_name)
            await self._judge([record for record in records if not record.aside])
            await self._decide(records + unstored)

    async def _judge(self, chat: list[Record]) -> None:
        if len(chat) > JUDGED_AT_ONCE:
            logger.warning("Flood: %d messages go unjudged", len(chat) - JUDGED_AT_ONCE)
            load = Counter(record.channel_id for record in chat)
            calmest = sorted(chat, key=lambda record: (load[record.channel_id], -record.id))
            chat = sorted(calmest[:JUDGED_AT_ONCE], key=lambda record: record.id)
        rewritten, self._rewritten = self._rewritten, set()
        loop = asyncio.get_running_loop()
        await loop.run_in_executor(self._models, self._windows.judge, chat, rewritten)

    async def _decide(self, records: Sequence[Record]) -> None:
        silent: list[Record] = []
        for record in records:
            reason = self._gate(record)
            record.reason = reason.name
            if reason in MAY_ANSWER:
                await self.answering.conclude(silent)  # a command may ask about them
                await self.answering.answer(record, reason)
                silent = []
                continue
            if reason in (Reason.rate_limit, Reason.loop):
                self.answering.pacing.note(record, answered=False)
            silent.append(record)
        await self.answering.conclude(silent)

    def _gate(self, record: Record) -> Reason:
        config, manners = self.settings.config.bot, self.settings.manners(record.channel)
        restraints, pacing = self.answering.restraints, self.answering.pacing
        threshold = self.default_threshold if manners.threshold is None else manners.threshold
        sure = record.basis == "inferred" and (record.confidence or 0) >= threshold
        record.actionable = record.basis == "explicit" or sure
        situation = Situation(
            mode=manners.mode,
            prefixed=record.text.startswith(config.prefix),
            stale=(datetime.now(UTC) - record.time).total_seconds() > config.stale_seconds,
            quiet=restraints.holds("quiet", record),
            ignored=restraints.holds("ignored", record),
            dismissed=restraints.holds("dismissed", record),
            rate_limited=pacing.rate_limited(record),
            looping=pacing.looping(record),
        )
        return gate(record, situation)
