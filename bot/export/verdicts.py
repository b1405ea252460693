"""Judges a log as the live bot would: each thread with its root, and apart from the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, tee

from rarm.chat.logs import Entry, Series
from rarm.chat.message import MembershipEvent, Message, Verdict
from rarm.model import Tracker

LIVE_AT_ONCE = 2048


def verdicts_on(
    entries: Iterable[Entry], log: Series, tracker: Tracker, live: bool, bot: str | None
) -> Iterator[Verdict]:
    """One for each message, in order. A thread belongs to its root's conversation."""

    def judge(messages: Iterable[Message], window: str) -> Iterator[Verdict]:
        for_bot = (replace(message, bot=bot) for message in messages) if bot else iter(messages)
        names = log.names if window == "room" else ()  # too many to learn anew for each thread
        return _live(tracker, for_bot, window) if live else tracker.hindsight(for_bot, names)

    threads = _threads(log)
    ordered, judged = tee(_with_members(entries))
    in_room = judge((message for message in judged if message.thread is None), "room")
    in_threads: dict[int, Verdict] = {}
    conversations: dict[int | None, int | None] = {}
    for message in ordered:
        root = message.thread
        if root is None:
            verdict = next(in_room)
            if verdict.conversation in conversations:  # a reply in the room to a thread's line
                verdict = replace(verdict, conversation=conversations[verdict.conversation])
            if message.line in threads:
                conversations[message.line] = verdict.conversation
            yield verdict
        else:
            if message.line not in in_threads:
                in_threads |= {verdict.line: verdict for verdict in judge(threads[root], "thread")}
            conversations[message.line] = conversations.get(root, root)
            yield replace(in_threads.pop(message.line), conversation=conversations[message.line])


def _threads(log: Series) -> dict[int, list[Message]]:
    """Each one's root and replies, by the root's line."""
    if not log.thread_roots:
        return {}
    threads = defaultdict(list)
    for message in (e for _, entries in log.channels() for e in entries if isinstance(e, Message)):
        if message.thread is not None:
            threads[message.thread].append(message)
        elif message.line in log.thread_roots:
            threads[message.line].append(message)
    return dict(threads)


def _with_members(entries: Iterable[Entry]) -> Iterator[Message]:
    """The messages. One in the room brings the names that have joined since the last."""
    joined: list[str] = []
    for entry in entries:
        if isinstance(entry, MembershipEvent):
            if entry.kind == "join":
                joined.append(entry.name)
            elif entry.kind == "rename" and entry.other:
                joined.append(entry.other)
        elif joined and entry.thread is None:
            yield replace(entry, members=tuple(joined))
            joined.clear()
        else:
            yield entry


def _live(tracker: Tracker, messages: Iterator[Message], window: str) -> Iterator[Verdict]:
    tracker.forget(window)
    while batch := list(islice(messages, LIVE_AT_ONCE)):
        yield from tracker.observe_all(window, batch)
