"""The queries of the running bot. Each method is one transaction, and blocks."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Select, bindparam, delete, func, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import sessionmaker

from rarm.model import RarmError

from ..config import StoreConfig
from ..network import Event
from .choices import Choices, Identity
from .database import claim, describe, open_database
from .intake import Intake, Received
from .tables import DECISION, HINDSIGHT, VERDICT, Channel, Cursor, Movement, Record, Restraint


class Store:
    def __init__(self, config: StoreConfig, create: bool = True) -> None:
        self.config = config
        self.engine = open_database(config, create)
        self.transaction = sessionmaker(self.engine, expire_on_commit=False).begin

    def close(self) -> None:
        self.engine.dispose()

    def claim(self, network: str) -> AbstractContextManager[None]:
        return claim(self.engine, network)

    def check_writable(self) -> None:
        try:
            with self.transaction() as session:
                session.merge(Cursor(network="", position=""))
                session.flush()
                session.rollback()
        except DBAPIError as error:
            raise RarmError(
                f"cannot write to {self.engine.url}: {describe(error)}: "
                "check its permissions and free space"
            ) from None

    def add(
        self, network: str, events: Sequence[Event], cursor: str | None, commands: Mapping[str, str]
    ) -> Received:
        """Store each event once. `commands` names the command in each event that holds one."""
        with self.transaction() as session:
            received = Intake(session, network, self.config.retention_days).take(events, commands)
            if cursor:
                session.merge(Cursor(network=network, position=cursor))
        return received

    def cursor(self, network: str) -> str | None:
        with self.transaction() as session:
            return session.scalar(select(Cursor.position).filter_by(network=network))

    def undecided(self, networks: Collection[str], limit: int) -> list[Record]:
        return self._all(select(Record).where(_waiting(networks)).order_by(Record.id).limit(limit))

    def count_undecided(self, networks: Collection[str]) -> int:
        with self.transaction() as session:
            return session.scalar(select(func.count()).where(_waiting(networks))) or 0

    def save(self, records: Sequence[Record], restraints: Sequence[Restraint] = ()) -> None:
        """Keep verdicts and decisions. A message that was erased meanwhile stays erased."""
        with self.transaction() as session:
            if records:
                session.connection().execute(_BY_ID, _values(records, VERDICT + DECISION))
            for restraint in restraints:
                session.merge(restraint)

    def save_hindsight(self, records: Sequence[Record], context: Sequence[Record]) -> None:
        """Keep nothing if a message that the verdicts draw on has been erased meanwhile."""
        remaining = select(func.count()).where(Record.id.in_([record.id for record in context]))
        with self.transaction() as session:
            session.connection().execute(_BY_ID, _values(records, HINDSIGHT))
            if session.scalar(remaining) != len(context):
                session.rollback()

    def restraints(self) -> list[Restraint]:
        with self.transaction() as session:
            return list(session.scalars(select(Restraint)))

    def window(self, before: Record, size: int) -> list[Record]:
        """The judged messages that lead up to one. In a thread, only the thread's and its root."""
        judged = ~Record.aside & func.coalesce(*_CONVERSATIONS).is_not(None)
        window = self.latest(before, size, judged, Record.thread == before.thread)
        if before.thread and len(window) < size:
            return self.latest(before, 1, judged, Record.event_id == before.thread) + window
        return window

    def latest(self, before: Record, limit: int, *conditions: ColumnElement[bool]) -> list[Record]:
        """The last messages in a record's channel that came before it, oldest first."""
        query = select(Record).filter_by(channel_id=before.channel_id).where(Record.id < before.id)
        return self._all(query.where(*conditions).order_by(Record.id.desc()).limit(limit))[::-1]

    def earliest(
        self, channel_id: int, limit: int, *conditions: ColumnElement[bool]
    ) -> list[Record]:
        query = select(Record).filter_by(channel_id=channel_id).where(*conditions)
        return self._all(query.order_by(Record.id).limit(limit))

    def has_opted_out(self, network: str, identity: Identity) -> bool:
        with self.transaction() as session:
            return Choices(session, network, [identity]).opted_out(identity)

    def channels(self) -> list[Channel]:
        with self.transaction() as session:
            return list(session.scalars(select(Channel).order_by(Channel.id)))

    def purge(self, now: datetime, retention_days: Mapping[int, float]) -> set[int]:
        """Set some channels' retention, and apply every channel's. Says which lost messages."""
        purged = set()
        for channel in self.channels():
            days = retention_days.get(channel.id, channel.retention_days)
            oldest = now - timedelta(days=days)
            with self.transaction() as session:
                run = session.connection().execute
                run(update(Channel).filter_by(id=channel.id).values(retention_days=days))
                for table in Record, Movement:
                    expired = delete(table).filter_by(channel_id=channel.id)
                    if run(expired.where(table.time < oldest)).rowcount:
                        purged.add(channel.id)
        return purged

    def _all(self, query: Select[Record]) -> list[Record]:
        with self.transaction() as session:
            return list(session.scalars(query))


_BY_ID = update(Record).where(Record.id == bindparam("record"))
_CONVERSATIONS = Record.conversation, Record.hindsight_conversation


def _waiting(networks: Collection[str]) -> ColumnElement[bool]:
    # The + 0 keeps SQLite on the index of waiting messages, and off those of whole channels.
    ours = (Record.channel_id + 0).in_(select(Channel.id).where(Channel.network.in_(networks)))
    return Record.reason.is_(None) & ours


def _values(records: Sequence[Record], columns: Sequence[str]) -> list[dict[str, object]]:
    return [{"record": r.id} | {column: getattr(r, column) for column in columns} for r in records]
