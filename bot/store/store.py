"""Every query that the bot makes. Each method is one transaction, and blocks."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, delete, or_, select, update
from sqlalchemy.orm import Session, sessionmaker

from ..config import StoreConfig
from ..network import ME, Edited, Event, Heard, Place, Redacted
from .database import claim, open_database
from .tables import Channel, Cursor, Record, Restraint

OUTCOME = (
    *("addressee", "addressee_person", "basis", "confidence", "actionable", "reply_to"),
    *("conversation", "reason", "answer", "disputed"),
)


class Store:
    def __init__(self, config: StoreConfig, create: bool = True) -> None:
        self.config = config
        self.engine = open_database(config, create)
        self._transaction = sessionmaker(self.engine, expire_on_commit=False).begin

    def close(self) -> None:
        self.engine.dispose()

    def claim(self, network: str) -> AbstractContextManager[None]:
        """Take charge of a network's channels, and hold them to this bot's retention."""
        with self._transaction() as session:
            channels = update(Channel).filter_by(network=network)
            session.execute(channels.values(retention_days=self.config.retention_days))
        return claim(self.engine, network)

    def add(
        self, network: str, events: Sequence[Event], cursor: str | None, commands: Collection[str]
    ) -> set[int]:
        """Store each event once. `commands` are event ids. Returns the channels with edits."""
        rewritten = set()
        with self._transaction() as session:
            places = dict.fromkeys(event.place for event in events)
            channels = {place: self._channel(session, network, place) for place in places}
            for event in events:
                channel = channels[event.place]
                if isinstance(event, Heard):
                    _insert(session, channel, event, event.event_id in commands)
                elif _rewrite(session, channel, event):
                    rewritten.add(channel.id)
            if cursor:
                session.merge(Cursor(network=network, position=cursor))
        return rewritten

    def cursor(self, network: str) -> str | None:
        with self._transaction() as session:
            return session.scalar(select(Cursor.position).filter_by(network=network))

    def undecided(self, networks: Collection[str], limit: int) -> list[Record]:
        ours = Record.channel_id.in_(select(Channel.id).where(Channel.network.in_(networks)))
        query = select(Record).where(Record.reason.is_(None), ours).order_by(Record.id).limit(limit)
        with self._transaction() as session:
            return list(session.scalars(query))

    def save(self, records: Sequence[Record], restraints: Sequence[Restraint] = ()) -> None:
        """Keep verdicts and decisions. A message that was erased meanwhile stays erased."""
        with self._transaction() as session:
            for record in records:
                outcome = {column: getattr(record, column) for column in OUTCOME}
                session.execute(update(Record).filter_by(id=record.id).values(outcome))
            for restraint in restraints:
                session.merge(restraint)

    def restraints(self) -> list[Restraint]:
        with self._transaction() as session:
            return list(session.scalars(select(Restraint)))

    def window(self, before: Record, size: int) -> list[Record]:
        """The judged messages that lead up to one. In a thread, only the thread's and its root."""
        judged = ~Record.aside & Record.conversation.is_not(None)
        window = self.latest(before, size, judged, Record.thread == before.thread)
        if before.thread and len(window) < size:
            return self.latest(before, 1, judged, Record.event_id == before.thread) + window
        return window

    def latest(self, before: Record, limit: int, *conditions: ColumnElement[bool]) -> list[Record]:
        """The last messages in a record's channel that came before it, oldest first."""
        query = select(Record).filter_by(channel_id=before.channel_id).where(Record.id < before.id)
        with self._transaction() as session:
            newest_first = query.where(*conditions).order_by(Record.id.desc()).limit(limit)
            return list(session.scalars(newest_first))[::-1]

    def channels(self) -> list[Channel]:
        with self._transaction() as session:
            return list(session.scalars(select(Channel).order_by(Channel.id)))

    def messages(self, channel_ids: Collection[int]) -> Iterator[Record]:
        """Streams every message of some channels, whether or not it has a verdict yet."""
        query = select(Record).where(Record.channel_id.in_(channel_ids)).order_by(Record.id)
        with self._transaction() as session:
            yield from session.scalars(query.execution_options(yield_per=1000))

    def purge(self, now: datetime) -> set[int]:
        """Delete what is past its channel's retention. Returns the channels that lost messages."""
        purged = set()
        for channel in self.channels():
            expired = Record.time < now - timedelta(days=channel.retention_days)
            with self._transaction() as session:
                deletion = delete(Record).filter_by(channel_id=channel.id).where(expired)
                if session.connection().execute(deletion).rowcount:
                    purged.add(channel.id)
        return purged

    def _channel(self, session: Session, network: str, place: Place) -> Channel:
        channel = session.scalar(select(Channel).filter_by(network=network, name=place.name))
        if channel is None:
            channel = Channel(network=network, name=place.name)
            session.add(channel)
        channel.alias = place.alias or channel.alias
        channel.private, channel.retention_days = place.private, self.config.retention_days
        session.flush()
        return channel


def _insert(session: Session, channel: Channel, heard: Heard, is_command: bool) -> None:
    def find(event_id: str) -> Record | None:
        return session.scalar(select(Record).filter_by(channel_id=channel.id, event_id=event_id))

    if find(heard.event_id):
        return
    quoted = find(heard.reply_to_event) if heard.reply_to_event else None
    is_output = heard.person == ME and quoted is not None and quoted.aside
    fields = {k: v for k, v in vars(heard).items() if k not in ("place", "reply_to_event")}
    session.add(
        Record(
            channel=channel, quoted=quoted and quoted.id, aside=is_command or is_output, **fields
        )
    )


def _rewrite(session: Session, channel: Channel, event: Edited | Redacted) -> bool:
    here, run = Record.channel_id == channel.id, session.connection().execute
    session.flush()
    if isinstance(event, Redacted):
        target = or_(Record.event_id == event.event_id, Record.edit_id == event.event_id)
        return bool(run(delete(Record).where(here, target)).rowcount)
    own = update(Record).where(here).filter_by(event_id=event.event_id, person=event.person)
    return bool(run(own.values(text=event.text, edit_id=event.edit_id)).rowcount)
