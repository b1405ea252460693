"""Judges stored messages again, once their conversations have moved on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Event

from rarm.model import Tracker
from rarm.model.runtime.interface import AFTER, BEFORE, BLOCK

from ..store import Record, Store
from ..values import Channel, Judgement
from .cast import Cast
from .live import Judge

AT_ONCE = BLOCK - BEFORE - AFTER  # with its context, it fills one of the tracker's blocks


def review_channel(
    store: Store, judge: Judge, channel: Channel, wait: timedelta, stopping: Event
) -> None:
    """A message is ripe when a whole block and its sequel have been said, or after `wait`."""
    after = 0
    while not stopping.is_set() and (first := store.history.next_unreviewed(channel, after)):
        ripe_before = datetime.now(UTC) - wait
        records = store.history.thread_from(first, AT_ONCE + AFTER)
        posts = [record.post for record in records]
        if len(posts) < AT_ONCE + AFTER and first.time > ripe_before:
            return
        ripe = [
            post
            for row, post in enumerate(posts)
            if row + AFTER < len(posts)
            or (post.time <= ripe_before and len(posts) < AT_ONCE + AFTER)
        ]
        context = store.history.window(first, BEFORE) + records
        if judgements := _judge(
            judge.tracker, Cast(judge.my_name(channel)), context, {post.id for post in ripe}
        ):
            store.save_hindsight(judgements, channel)
        after = first.id or 0


def _judge(
    tracker: Tracker, cast: Cast, context: Sequence[Record], wanted: set[int | None]
) -> dict[int, Judgement]:
    judgements, conversations = {}, dict[int | None, int]()
    verdicts = tracker.hindsight([cast.message(record.post) for record in context])
    for record, verdict in zip(context, verdicts, strict=True):
        known = record.hindsight or record.judgement
        if verdict.line in wanted:
            # The models' own ids reach back only as far as this context.
            conversation = conversations.get(verdict.reply_to, verdict.conversation)
            known = judgements[verdict.line] = replace(
                cast.judgement(verdict), conversation=conversation
            )
        conversations[verdict.line] = (known and known.conversation) or verdict.line
    return judgements
