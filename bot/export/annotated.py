"""A transcript of log files, with the models' verdicts."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice, tee
from pathlib import Path
from typing import Never

from tqdm import tqdm

from rarm.chat.logs import Entry, Log
from rarm.chat.message import FIRST_COLUMNS, LAST_COLUMNS, MembershipEvent, Message, Verdict
from rarm.model import Tracker

from ..values import ME
from .nicks import folded
from .people import People
from .threads import judge_apart, threads_of
from .transcript import Item, Said, Section, Transcript
from .unanswered import with_unanswered

LIVE_AT_ONCE = 2048


def annotated_transcript(
    logs: Sequence[Log], tracker: Tracker, live: bool, bot: str | None, progress: bool
) -> Transcript:
    """Each log is judged apart. Where there are several, or several channels, rows say which."""
    labels = ["file"] * (len(logs) > 1) + ["channel"] * any(len(g.channel_names) > 1 for g in logs)
    sightings = ((folded(name), name, None) for log in logs for name in log.names)
    people = People(sightings=sightings, events=_membership_events(logs), bot=bot)
    positions = count()  # the entries' moments, as a log's times may be missing or out of order

    def sections() -> Iterator[Section]:
        with tqdm(
            desc="Annotating",
            total=sum(log.messages for log in logs),
            unit=" messages",
            mininterval=0.5 if sys.stderr.isatty() else 5,
            disable=not progress,
        ) as bar:
            for log in logs:
                for channel, entries in log.channels():
                    source = {"file": log.name, "channel": channel}
                    own = {key: source[key] for key in labels}
                    items = _items(entries, log, tracker, live, bot, people, positions, own)
                    title = f"{Path(log.name).name} {channel}".strip()
                    yield Section(title, with_unanswered(_counted(items, bar)), log.dated)

    columns = [*FIRST_COLUMNS, *labels, "unanswered", *LAST_COLUMNS]
    return Transcript(sections(), columns, people.names(), from_files=True)


def _items(
    entries: Iterable[Entry],
    log: Log,
    tracker: Tracker,
    live: bool,
    bot: str | None,
    people: People,
    positions: Iterator[int],
    labels: dict[str, str],
) -> Iterator[Item]:
    def judge(messages: Iterable[Message], window: str) -> Iterator[Verdict]:
        for_bot = (replace(message, bot=bot) for message in messages) if bot else iter(messages)
        return _live(tracker, for_bot, window) if live else tracker.hindsight(for_bot, log.names)

    shown, judged = tee(entries)
    verdicts = judge_apart(_with_members(judged), threads_of(log), judge)
    for entry in shown:
        position = next(positions)
        if isinstance(entry, MembershipEvent):
            yield people.identified(_with_ids(entry), position)
        else:
            verdict = next(verdicts)
            called = verdict.addressee
            to = called and people.addressee(folded(called), called, position)
            by = people.speaker(folded(entry.speaker), entry.speaker, position)
            others = verdict.addressees[1:]
            also_to = tuple(people.called_now(folded(name), name, position) for name in others)
            row = verdict.as_dict() | labels
            yield Said(row, by, to, also_to=also_to, from_bot=by == ME, automated=entry.notice)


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


def _membership_events(logs: Sequence[Log]) -> Iterator[tuple[int, MembershipEvent]]:
    entries = (entry for log in logs for _, own in log.channels() for entry in own)
    return ((n, _with_ids(e)) for n, e in enumerate(entries) if isinstance(e, MembershipEvent))


def _with_ids(event: MembershipEvent) -> MembershipEvent:
    """In a log, the only id is the nick."""
    person = None if event.names_a_mask else folded(event.name)
    return replace(event, person=person, other_person=event.other and folded(event.other))


def _live(tracker: Tracker, messages: Iterator[Message], window: str) -> Iterator[Verdict]:
    tracker.forget(window)
    while batch := list(islice(messages, LIVE_AT_ONCE)):
        yield from tracker.observe_all(window, batch)


def _counted(items: Iterator[Item], bar: "tqdm[Never]") -> Iterator[Item]:
    for item in items:
        bar.update(isinstance(item, Said))
        yield item
