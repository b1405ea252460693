"""Finds and sends the answer to each message that the gate lets through."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from weakref import WeakValueDictionary

from .commands import FOR_PRIVACY, Command, Invocation, parse_command
from .config import FAQ
from .export.folder import ExportFolder
from .gate import Reason
from .network import Reply
from .pacing import Pacing
from .responders.chain import Chain, Outcome
from .responders.context import conversation_of, question_of
from .restraints import Restraints
from .settings import Settings
from .store import Store
from .store.tables import UNSTORED, Record
from .store.worker import StoreWorker

logger = logging.getLogger(__name__)

DONT_KNOW = "I don't know that one, sorry."
MAX_UNDER_WAY = 200


class Answering:
    """Each decision is stored before its answer is sent, so a crash cannot repeat one."""

    def __init__(self, settings: Settings, store: Store, run: StoreWorker, chain: Chain) -> None:
        self.settings, self.store, self.run, self.chain = settings, store, run, chain
        self.pacing = Pacing(settings.config.bot)
        self.restraints = Restraints(store.restraints())
        self.listeners: list[Callable[[Record], None]] = []
        self.under_way: set[asyncio.Task[None]] = set()
        self._turns: WeakValueDictionary[tuple[int, str], asyncio.Lock] = WeakValueDictionary()

    async def answer(self, record: Record, reason: Reason) -> None:
        """Commands and the FAQ answer at once. Other responders work in the background."""
        if command := parse_command(record, self.settings.config.bot.prefix):
            await self._obey(record, command)
            return
        if self.restraints.holds("dismissed", record):
            self.restraints.lift("dismissed", record.channel_id, record.person)
        names = self.settings.responders(record.channel)
        if set(names) <= {FAQ} or record.id == UNSTORED or len(self.under_way) >= MAX_UNDER_WAY:
            outcome = await self.chain.ask([FAQ] if FAQ in names else [], question_of(record, []))
            items = _settle(record, reason, outcome)
            self.pacing.note(record, answered=bool(items))
            await self._deliver(record, items)
            return
        self.pacing.note(record, answered=True)
        record.reason = Reason.unfinished.name
        await self.run(self.store.save, [record], self.restraints.take_unsaved())
        self._start(self._consult(record, reason, names))

    async def conclude(self, records: Sequence[Record]) -> None:
        if records:
            await self.run(self.store.save, records, self.restraints.take_unsaved())
        for record in records:
            for listener in self.listeners:
                listener(record)

    async def _obey(self, record: Record, command: Command) -> None:
        invocation = Invocation(record, self.settings, self.store, self.restraints)
        try:
            items = await self.run(invocation.run, command)
        except Exception:
            logger.exception("The command %s failed", command.name)
            record.reason, items = Reason.failed.name, []
        self.pacing.note(record, answered=bool(items))
        await self._deliver(record, items, even_if_observing=command.name in FOR_PRIVACY)
        if invocation.export_since:
            folder = ExportFolder(self.settings, self.store)
            self._start(folder.send_to_moderator(record, invocation.export_since))

    async def _consult(self, record: Record, reason: Reason, names: list[str]) -> None:
        """One person's questions take turns, so that their answers keep their order."""
        async with self._turns.setdefault((record.channel_id, record.person), asyncio.Lock()):
            earlier = await self.run(conversation_of, record, self.store)
            outcome = await self.chain.ask(names, question_of(record, earlier))
            items = _settle(record, reason, outcome)
            for kind in "quiet", "ignored", "dismissed":  # imposed while the responder worked
                if self.restraints.holds(kind, record):
                    record.reason, items = kind, []
            if await self.run(self.store.earliest, record.channel_id, 1, Record.id == record.id):
                await self._deliver(record, items)

    async def _deliver(
        self, record: Record, items: list[str], even_if_observing: bool = False
    ) -> None:
        observing = (
            self.settings.manners(record.channel).mode == "observe" and not even_if_observing
        )
        if items and observing:
            record.reason = Reason.observed.name
        # A command's output quotes other messages, which may be erased before this one.
        record.answer = None if record.aside else "\n".join(items) or None
        await self.conclude([record])
        if items and not observing:
            reply = Reply(
                place=record.channel.place,
                event_id=record.event_id,
                thread=record.thread,
                person=record.person,
                speaker=record.speaker,
                items=items,
            )
            self.settings.networks[record.channel.network].send(reply)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        def finished(task: asyncio.Task[None]) -> None:
            self.under_way.discard(task)
            if not task.cancelled() and task.exception():
                logger.error("An answer failed", exc_info=task.exception())

        self.under_way.add(task := asyncio.create_task(work))
        task.add_done_callback(finished)


def _settle(record: Record, reason: Reason, outcome: Outcome) -> list[str]:
    """Note the decision on the record, and give the reply's items."""
    record.responder = outcome.responder
    if outcome.text:
        record.reason = reason.name
        return outcome.text.splitlines()
    inferred = reason is Reason.inferred
    missed = Reason.no_answer if inferred else Reason.unknown
    record.reason = (Reason.failed if outcome.failed and inferred else missed).name
    return [] if inferred else [DONT_KNOW]
