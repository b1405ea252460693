"""Judges stored messages again, once their conversations have moved on."""

from datetime import UTC, datetime, timedelta
from threading import Event

from rarm.model import Tracker
from rarm.model.runtime.interface import AFTER, BEFORE, BLOCK

from .store import Store
from .store.tables import HINDSIGHT, VERDICT, Record
from .windows import Cast

AT_ONCE = 2 * BLOCK - BEFORE - AFTER  # with its context, it fills two of the tracker's blocks
UNREVIEWED = Record.hindsight_basis.is_(None), ~Record.aside


def review_channel(
    store: Store, tracker: Tracker, channel_id: int, wait: timedelta, stopping: Event
) -> None:
    """A message is ripe when a whole block and its sequel have been said, or after `wait`."""
    after = 0
    while not stopping.is_set():
        waiting = store.earliest(channel_id, 1, Record.id > after, *UNREVIEWED)
        if not waiting:
            return
        first, ripe_before = waiting[0], datetime.now(UTC) - wait
        in_thread = Record.id >= first.id, Record.thread == first.thread, ~Record.aside
        lines = store.earliest(channel_id, AT_ONCE + AFTER, *in_thread)
        if len(lines) == AT_ONCE + AFTER:
            ripe = lines[:AT_ONCE]
        elif first.time <= ripe_before:
            ripe = [
                r for n, r in enumerate(lines) if r.time <= ripe_before or n + AFTER < len(lines)
            ]
        else:
            return
        context = store.window(first, BEFORE) + lines
        _judge(tracker, context, {record.id for record in ripe})
        store.save_hindsight(ripe, context)
        after = first.id


def _judge(tracker: Tracker, context: list[Record], wanted: set[int]) -> None:
    cast, conversations = Cast(), dict[int | None, int]()
    verdicts = tracker.hindsight([cast.message(record) for record in context])
    for record, verdict in zip(context, verdicts, strict=True):
        if record.id in wanted:
            fields = cast.columns(verdict)
            # The models' own ids reach back only as far as this context.
            fields["conversation"] = conversations.get(verdict.reply_to, verdict.conversation)
            for column, name in zip(HINDSIGHT, VERDICT, strict=True):
                setattr(record, column, fields[name])
        conversations[record.id] = record.hindsight_conversation or record.conversation or record.id
