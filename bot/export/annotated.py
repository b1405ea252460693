"""A transcript of log files, with the models' verdicts."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice, tee

from tqdm import tqdm

from rarm.chat.logs import Entry, Log, Series, in_series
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
    """Each series of files is judged apart. Of several files or channels, rows say which."""
    all_series = in_series(logs)
    labels = ["file"] * (len(logs) > 1) + ["channel"] * any(len(g.channel_names) > 1 for g in logs)
    joined = len(all_series) < len(logs)
    sightings = ((folded(name), name, None) for log in logs for name in log.names)
    people = People(sightings=sightings, events=_membership_events(all_series), bot=bot)
    positions = count()  # the entries' moments, as a log's times may be missing or out of order

    def label(said: Said, series: Series, channel: str) -> None:
        file, line = series.place_of(said.row["line"])
        source = {"file": file, "channel": channel}
        said.row |= {key: source[key] for key in labels}
        if joined:
            said.in_file = {"line": line} | _parent_in_file(said, series, file)

    def sections() -> Iterator[Section]:
        with tqdm(
            desc="Annotating",
            total=sum(log.messages for log in logs),
            unit=" messages",
            mininterval=0.5 if sys.stderr.isatty() else 5,
            disable=not progress,
        ) as bar:
            for series in all_series:
                for channel, entries in series.channels():
                    items = _items(entries, series, tracker, live, bot, people, positions)
                    labelled = _with_each(items, partial(label, series=series, channel=channel))
                    counted = _with_each(labelled, lambda _: bar.update())
                    title = f"{series.title} {channel}".strip()
                    yield Section(title, with_unanswered(counted), series.dated)

    columns = [*FIRST_COLUMNS, *labels, "unanswered", *["reply_to_file"] * joined, *LAST_COLUMNS]
    return Transcript(sections(), columns, people.names(), from_files=True)


def _parent_in_file(said: Said, series: Series, own_file: str) -> dict[str, str | int | None]:
    if said.row["reply_to"] is None:
        return {"reply_to_file": None}
    file, line = series.place_of(said.row["reply_to"])
    return {"reply_to": line, "reply_to_file": None if file == own_file else file}


def _items(
    entries: Iterable[Entry],
    log: Series,
    tracker: Tracker,
    live: bool,
    bot: str | None,
    people: People,
    positions: Iterator[int],
) -> Iterator[Item]:
    def judge(messages: Iterable[Message], window: str) -> Iterator[Verdict]:
        for_bot = (replace(message, bot=bot) for message in messages) if bot else iter(messages)
        names = log.names if window == "room" else ()  # too many to learn anew for each thread
        return _live(tracker, for_bot, window) if live else tracker.hindsight(for_bot, names)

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
            row = verdict.as_dict()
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


def _membership_events(logs: Sequence[Series]) -> Iterator[tuple[int, MembershipEvent]]:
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


def _with_each(items: Iterator[Item], action: Callable[[Said], object]) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Said):
            action(item)
        yield item
