"""Judges a log's threads as the live bot does: each with its root, and apart from the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import tee

from rarm.chat.logs import Series
from rarm.chat.message import Message, Verdict

Judge = Callable[[Iterable[Message], str], Iterator[Verdict]]  # the text names their window
Threads = dict[int, list[Message]]  # each one's root and replies, by the root's line


def threads_of(log: Series) -> Threads:
    if not log.thread_roots:
        return {}
    threads = defaultdict(list)
    for message in (e for _, entries in log.channels() for e in entries if isinstance(e, Message)):
        if message.thread is not None:
            threads[message.thread].append(message)
        elif message.line in log.thread_roots:
            threads[message.line].append(message)
    return dict(threads)


def judge_apart(messages: Iterable[Message], threads: Threads, judge: Judge) -> Iterator[Verdict]:
    """The verdicts, in the log's order. A thread belongs to its root's conversation."""
    ordered, judged = tee(messages)
    in_room = judge((message for message in judged if message.thread is None), "room")
    in_threads: dict[int, Verdict] = {}
    conversations: dict[int | None, int | None] = {}
    for message in ordered:
        if (root := message.thread) is None:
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
