"""A transcript of stored messages. It needs no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from operator import attrgetter
from typing import Any

from cachetools import FIFOCache

from rarm.model import RarmError
from rarm.model.message import Movement as Happening

from ..config import FAQ
from ..gate import Reason
from ..network import ME
from ..store import Store
from ..store.archive import Archive, Period
from ..store.tables import HINDSIGHT, VERDICT, Channel, Movement, Record
from .people import People
from .transcript import VERDICT_COLUMNS, Item, Moved, Said, Section, Transcript

COLUMNS = [
    *VERDICT_COLUMNS,
    *("network", "channel", "verdict", "live_addressee", "live_confidence"),
    *("decision", "answer", "responder", "disputed"),
]
ASKED = {
    r.name
    for r in (Reason.unknown, Reason.no_answer, Reason.observed, Reason.named, Reason.inferred)
}
LINKED_LINES = 1000


@dataclass(frozen=True)
class Selection:
    period: Period = Period()  # noqa: RUF009
    person: str | None = None
    conversation: int | None = None


def find_channels(store: Store, channel: str | None, network: str | None) -> list[Channel]:
    """Private conversations never match."""
    public = [c for c in store.channels() if not c.private]
    chosen = [c for c in public if network in (None, c.network) and _is_called(c, channel)]
    if not chosen and (channel or network):
        stored = ", ".join(f"{c.title} on {c.network}" for c in public) or "nothing yet"
        raise RarmError(f"nothing is stored for {channel or network}. The store holds: {stored}")
    return chosen


def stored_transcript(
    store: Store, channels: Sequence[Channel], selection: Selection
) -> Transcript:
    """One channel after another, each with every message that is selected, judged or not."""
    archive, people = Archive(store.engine, selection.period), {}
    for network in dict.fromkeys(channel.network for channel in channels):
        ids = [channel.id for channel in channels if channel.network == network]
        people[network] = People(archive.sightings(ids), archive.renames(ids))
    if selection.person and not any(known.called(selection.person) for known in people.values()):
        raise RarmError(f"nobody there has gone by the name {selection.person}")

    def section(channel: Channel) -> Section:
        known = people[channel.network]
        items = _items(archive, channel, known)
        if selection.person:
            items = _involving(items, known.called(selection.person))
        if selection.conversation is not None:
            wanted = selection.conversation
            items = (i for i in items if isinstance(i, Said) and i.row["conversation"] == wanted)
        return Section(f"{channel.title} on {channel.network}", items)

    names = {name: person for known in people.values() for name, person in known.names().items()}
    return Transcript(map(section, channels), COLUMNS, names)


def _is_called(channel: Channel, name: str | None) -> bool:
    def loosely(text: str) -> str:
        return text.casefold().translate(str.maketrans("[]\\~", "{}|^"))

    return name is None or loosely(name) in (loosely(channel.name), loosely(channel.alias or ""))


def _items(archive: Archive, channel: Channel, people: People) -> Iterator[Item]:
    conversations: FIFOCache[int, int] = FIFOCache(LINKED_LINES)
    streams = archive.rows(Movement, channel.id), archive.rows(Record, channel.id)
    for row in merge(*streams, key=attrgetter("time")):
        stored = row._asdict()
        if "kind" in stored:
            yield _moved(stored, people)
            continue
        said = _said(stored, channel, people)
        # A live verdict's conversation may have another id in hindsight.
        if said.row["verdict"] == "live" and said.row["reply_to"] in conversations:
            said.row["conversation"] = conversations[said.row["reply_to"]]
        if said.row["conversation"]:
            conversations[stored["id"]] = said.row["conversation"]
        yield said


def _said(stored: dict[str, Any], channel: Channel, people: People) -> Said:
    verdict = "hindsight" if stored["hindsight_basis"] else "live" if stored["basis"] else None
    addressee, to, *judged = map(stored.get, HINDSIGHT if verdict == "hindsight" else VERDICT)
    values = (
        *(
            stored["id"],
            stored["time"].isoformat(),
            stored["speaker"],
            stored["text"],
            addressee,
            *judged,
        ),
        *(channel.network, channel.title, verdict, stored["addressee"], stored["confidence"]),
        *(stored["reason"], stored["answer"], stored["responder"], stored["disputed"]),
    )
    return Said(
        row=dict(zip(COLUMNS, values, strict=True)),
        person=people.speaker(stored["person"], stored["account"]),
        to=people.addressee(to),
        from_bot=stored["person"] == ME,
        aside=stored["aside"],
        faq_missed=stored["reason"] in ASKED and stored["responder"] != FAQ and not stored["aside"],
    )


def _moved(stored: dict[str, Any], people: People) -> Moved:
    happening = Happening(
        **{key: stored[key] for key in ("time", "kind", "name", "other", "reason")}
    )
    person = people.addressee(stored["person"])
    other = person if happening.kind == "rename" else people.addressee(stored["other_person"])
    return Moved(happening, person, other)


def _involving(items: Iterator[Item], wanted: set[str]) -> Iterator[Item]:
    for item in items:
        if item.person in wanted or (item.to if isinstance(item, Said) else item.other) in wanted:
            yield item
