"""A transcript of log files, with the models' verdicts."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, tee

from tqdm import tqdm

from rarm.chat.logs import Entry, Log, Series, in_series
from rarm.chat.message import FIRST_COLUMNS, LAST_COLUMNS, MembershipEvent, Message, Verdict
from rarm.model import Tracker

from ..values import ME
from .nicks import folded
from .people import People
from .transcript import Item, Said, Section, Transcript
from .unanswered import with_unanswered
from .verdicts import verdicts_on


def annotated_transcript(
    logs: Sequence[Log], tracker: Tracker, live: bool, bot: str | None, progress: bool
) -> Transcript:
    """Each series of files is judged apart. Of several files or channels, a row names its own."""
    all_series = in_series(logs)
    joined = len(all_series) < len(logs)
    labels = ["file"] if len(logs) > 1 else []
    if any(len(log.channel_names) > 1 for log in logs):
        labels.append("channel")
    sightings = ((folded(name), name, None) for log in logs for name in log.names)
    has_events = any(log.membership_events for log in logs)  # if not, that saves a reading
    events = _membership_events(all_series) if has_events else ()
    people = People(sightings=sightings, events=events, bot=bot)
    positions = count()  # the entries' moments, as a log's times may be missing or out of order

    def items(
        series: Series, channel: str, entries: Iterable[Entry], on_message: Callable[[], object]
    ) -> Iterator[Item]:
        shown, judged = tee(entries)
        verdicts = verdicts_on(judged, series, tracker, live, bot)
        for entry, position in zip(shown, positions, strict=False):
            if isinstance(entry, MembershipEvent):
                yield people.identified(_with_ids(entry), position)
                continue
            said = _said(entry, next(verdicts), people, position)
            file, line = series.place_of(said.row["line"])
            source = {"file": file, "channel": channel}
            said.row |= {key: source[key] for key in labels}
            if joined:
                said.in_file = {"line": line} | _parent_in_file(said, series, file)
            on_message()
            yield said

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
                    marked = with_unanswered(items(series, channel, entries, bar.update))
                    yield Section(f"{series.title} {channel}".strip(), marked, series.dated)

    columns = [*FIRST_COLUMNS, *labels, "unanswered"]
    if joined:
        columns.append("reply_to_file")
    return Transcript(sections(), columns + LAST_COLUMNS, people.names(), from_files=True)


def _said(message: Message, verdict: Verdict, people: People, position: int) -> Said:
    called = verdict.addressee
    to = called and people.addressee(folded(called), called, position)
    by = people.speaker(folded(message.speaker), message.speaker, position)
    also_to = tuple(people.addressee(folded(n), n, position) for n in verdict.addressees[1:])
    row = verdict.as_dict()
    return Said(row, by, to, also_to=also_to, from_bot=by == ME, automated=message.notice)


def _parent_in_file(said: Said, series: Series, own_file: str) -> dict[str, str | int | None]:
    if said.row["reply_to"] is None:
        return {"reply_to_file": None}
    file, line = series.place_of(said.row["reply_to"])
    return {"reply_to": line, "reply_to_file": None if file == own_file else file}


def _membership_events(logs: Sequence[Series]) -> Iterator[tuple[int, MembershipEvent]]:
    entries = (entry for log in logs for _, own in log.channels() for entry in own)
    return ((n, _with_ids(e)) for n, e in enumerate(entries) if isinstance(e, MembershipEvent))


def _with_ids(event: MembershipEvent) -> MembershipEvent:
    """In a log, the only id is the nick."""
    person = None if event.names_a_mask else folded(event.name)
    return replace(event, person=person, other_person=event.other and folded(event.other))
