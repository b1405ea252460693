"""Judges stored messages again, once their conversations have moved on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Event

from rarm.chat.message import Verdict
from rarm.model.runtime.interface import AFTER, BEFORE, BLOCK

from ..store import Record, Store
from ..values import Channel
from .live import Judge

AT_ONCE = BLOCK - BEFORE - AFTER  # with its context, it fills one of the tracker's blocks


def review_channel(
    store: Store, judge: Judge, channel: Channel, wait: timedelta, stopping: Event
) -> None:
    """A message is due once a whole block and the lines after it are said, or after `wait`."""
    after = 0
    while not stopping.is_set() and (first := store.history.next_unreviewed(channel, after)):
        due_before = datetime.now(UTC) - wait
        records = store.history.thread_from(first, AT_ONCE + AFTER)
        posts = [record.post for record in records]
        due = {post.id for post in posts[:-AFTER]}
        if len(posts) < AT_ONCE + AFTER:
            if first.time > due_before:
                return
            due |= {post.id for post in posts if post.time <= due_before}
        context = store.history.window(first, BEFORE) + records
        if verdicts := _judge(judge, context, due):
            store.save_hindsight(verdicts, channel)
        after = first.id or 0


def _judge(judge: Judge, context: Sequence[Record], wanted: set[int | None]) -> dict[int, Verdict]:
    verdicts = {}
    conversations: dict[int | None, int] = {}  # each line's, as it is stored
    in_context: dict[int | None, int | None] = {}  # and as the models see it here
    messages = [judge.message(record.post) for record in context]
    for record, verdict in zip(context, judge.tracker.hindsight(messages), strict=True):
        known = record.hindsight or record.verdict
        if verdict.line in wanted:
            # The models' own ids reach back only as far as this context.
            follows_link = in_context.get(verdict.reply_to) == verdict.conversation
            earlier = verdict.reply_to if follows_link else verdict.conversation
            conversation = conversations.get(earlier, verdict.conversation)
            known = replace(verdict, conversation=conversation)
            verdicts[verdict.line] = known
        conversations[verdict.line] = (known and known.conversation) or verdict.line
        in_context[verdict.line] = verdict.conversation
    return verdicts
