"""A transcript of stored messages. It needs no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import merge

from cachetools import LRUCache

from rarm.chat.errors import RarmError
from rarm.chat.message import FIRST_COLUMNS, LAST_COLUMNS, MembershipEvent

from ..policy.reasons import RECOGNISED
from ..store import Record, Store
from ..store.archive import Archive, Period
from ..store.names import HashedNames
from ..values import ME, Channel
from .nicks import folded
from .people import People
from .transcript import Item, Said, Section, Transcript
from .unanswered import with_unanswered

SOURCE_COLUMNS = ["network", "channel", "verdict", "live_addressee", "live_confidence"]
DECISION_COLUMNS = ["decision", "answer", "responder", "disputed", "unanswered"]
COLUMNS = FIRST_COLUMNS + SOURCE_COLUMNS + DECISION_COLUMNS + LAST_COLUMNS
JUDGED = FIRST_COLUMNS[FIRST_COLUMNS.index("addressee") :]
LINKED_LINES = 1000


@dataclass(frozen=True)
class Selection:
    period: Period = Period()  # noqa: RUF009
    person: str | None = None
    conversation: int | None = None


def find_channels(store: Store, channel: str | None, network: str | None) -> list[Channel]:
    """Private conversations never match."""
    public = [c for c in store.channels() if not c.private]
    chosen = [c for c in public if network in (None, c.network) and is_called(c, channel)]
    if not chosen and (channel or network):
        stored = ", ".join(f"{c.title} on {c.network}" for c in public) or "nothing yet"
        raise RarmError(f"nothing is stored for {channel or network}. The store holds: {stored}")
    return chosen


def stored_transcript(
    store: Store, channels: Sequence[Channel], selection: Selection
) -> Transcript:
    """One channel after another, each with every message that is selected, judged or not."""
    archive = store.archive(selection.period)
    people = {}
    for network in dict.fromkeys(channel.network for channel in channels):
        ids = [channel.id for channel in channels if channel.network == network]
        events = ((event.time.timestamp(), event) for event in archive.changes(ids))
        logins = ((sighting, time.timestamp()) for sighting, time in archive.logins(ids))
        people[network] = People(network, archive.sightings(ids), events, logins)
    if selection.person and not any(known.called(selection.person) for known in people.values()):
        raise RarmError(f"nobody there has gone by the name {selection.person}")

    def section(channel: Channel) -> Section:
        known = people[channel.network]
        items = with_unanswered(_items(archive, channel, known))
        if selection.person:
            items = _involving(items, known.called(selection.person))
        if selection.conversation is not None:
            wanted = selection.conversation
            items = (i for i in items if isinstance(i, Said) and i.row["conversation"] == wanted)
        return Section(f"{channel.title} on {channel.network}", items)

    names = {name: person for known in people.values() for name, person in known.names().items()}
    everyone = (id for known in people.values() for id in known.ids)
    absent = HashedNames(store.engine, people.keys(), everyone)
    return Transcript(map(section, channels), COLUMNS, names, find_absent=absent.find)


def open_questions(records: Sequence[Record]) -> list[Record]:
    people = People()
    lines = [_said(record, people) for record in records]
    list(with_unanswered(lines))
    return [record for record, said in zip(records, lines, strict=True) if said.row["unanswered"]]


def is_called(channel: Channel, name: str | None) -> bool:
    return name is None or folded(name) in (folded(channel.name), folded(channel.alias or ""))


def _items(archive: Archive, channel: Channel, people: People) -> Iterator[Item]:
    conversations: LRUCache[int, int] = LRUCache(LINKED_LINES)
    events: Iterator[MembershipEvent | Record] = archive.membership_events(channel)
    for stored in merge(events, archive.records(channel), key=_time):
        if isinstance(stored, MembershipEvent):
            yield people.identified(stored, stored.time.timestamp())
            continue
        said = _said(stored, people)
        # A live verdict's conversation may have another id in hindsight.
        earlier = stored.post.quoted or said.row["conversation"]
        if said.row["verdict"] == "live" and earlier in conversations:
            said.row["conversation"] = conversations[earlier]
        if said.row["conversation"]:
            conversations[said.row["line"]] = said.row["conversation"]
        yield said


def _time(stored: MembershipEvent | Record) -> datetime:
    return stored.time if isinstance(stored, MembershipEvent) else stored.post.time


def _said(record: Record, people: People) -> Said:
    post = record.post
    live = record.verdict
    decision = record.decision
    # The models know nothing of offers and entries, so their hindsight is no better there.
    recognised = decision and (decision.question_id or decision.reason in RECOGNISED)
    hindsight = None if recognised else record.hindsight
    judged = hindsight or live
    row = {
        "line": post.id,
        "time": post.time.isoformat(),
        "speaker": post.speaker,
        "text": post.text,
        **{column: judged and getattr(judged, column) for column in JUDGED},
        "actionable": bool(judged and judged.actionable),
        "network": post.channel.network,
        "channel": post.channel.title,
        "verdict": "hindsight" if hindsight else live and "live",
        "live_addressee": live and live.addressee,
        "live_confidence": live and live.confidence,
        "decision": decision and decision.reason.name,
        "answer": (decision and "\n".join(decision.items)) or None,
        "responder": decision and decision.responder,
        "disputed": record.disputed or record.wrong,
        "unanswered": False,  # until `with_unanswered` knows better
        "doubtful": bool(judged and judged.doubtful),
        "addressees": judged.addressees if judged else [],
    }
    moment = post.time.timestamp()
    person = people.speaker(post.person, post.speaker, moment, post.account)
    to = None
    if judged and judged.addressee_person:
        to = people.addressee(judged.addressee_person, judged.addressee, moment)
    others = judged.also_called if judged else ()
    return Said(
        row=row,
        person=person,
        to=to,
        also_to=tuple(people.addressee(other.person, other.name, moment) for other in others),
        from_bot=post.person == ME,
        is_command=post.is_command,
        guessed=live is not None and live.basis == "inferred",
        automated=post.automated,
        not_meant=record.disputed and post.called_person != ME,
        wrong=record.wrong,
        rejected=record.rejected,
        answer_for=decision.question_id if decision else None,
        source=decision.source if decision else None,
    )


def _involving(items: Iterator[Item], wanted: set[str]) -> Iterator[Item]:
    for item in items:
        others = item.told if isinstance(item, Said) else [item.other_person]
        if {item.person, *others} & wanted:
            yield item
