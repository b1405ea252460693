"""The way in to the database. Each method is one transaction, and blocks."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, bindparam, delete, func, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import sessionmaker

from rarm.model import RarmError

from ..config import StoreConfig
from ..networks.events import Event
from ..policy.restraints import Restraint
from ..values import Channel, Command, Judgement, Post
from . import erasure
from .archive import Archive, Period
from .choices import Choices, Identity
from .database import claim, describe, open_database
from .exports import ExportLog
from .history import History
from .intake import Intake, Received
from .lessons import Lessons
from .records import Record, channel_of, decided_columns, hindsight_columns, record_of
from .tables import ChannelRow, CursorRow, MessageRow, MovementRow, RestraintRow
from .worker import StoreWorker

BY_ID = update(MessageRow).where(MessageRow.id == bindparam("post"))


class Store:
    """On the event loop, call a method as `await store.run(store.method, ...)`."""

    def __init__(self, config: StoreConfig, create: bool = True) -> None:
        self.config = config
        self.engine = open_database(config, create)
        sessions = sessionmaker(self.engine, expire_on_commit=False)
        self.transaction, self.run = sessions.begin, StoreWorker()
        self.history, self.exports = History(sessions), ExportLog(sessions)
        self.lessons = Lessons(sessions)

    def close(self) -> None:
        self.engine.dispose()

    def claim(self, network: str) -> AbstractContextManager[None]:
        return claim(self.engine, network)

    def check_writable(self) -> None:
        try:
            with self.transaction() as session:
                session.merge(CursorRow(network="", position=""))
                session.flush()
                session.rollback()
        except DBAPIError as error:
            raise RarmError(
                f"cannot write to {self.engine.url}: {describe(error)}: "
                "check its permissions and free space"
            ) from None

    def add(
        self,
        network: str,
        events: Sequence[Event],
        cursor: str | None,
        commands: Mapping[str, Command],
    ) -> Received:
        """Store each event once. `commands` are keyed by the ids of the events that hold them."""
        with self.transaction() as session:
            received = Intake(session, network, self.config.retention_days).take(events, commands)
            if cursor:
                session.merge(CursorRow(network=network, position=cursor))
        return received

    def cursor(self, network: str) -> str | None:
        with self.transaction() as session:
            return session.scalar(select(CursorRow.position).filter_by(network=network))

    def undecided(self, networks: Collection[str], limit: int) -> list[Post]:
        query = select(MessageRow.__table__).where(_waiting(networks)).order_by(MessageRow.id)
        with self.transaction() as session:
            rows = session.execute(query.limit(limit)).mappings().all()
            theirs = select(ChannelRow).where(
                ChannelRow.id.in_({row["channel_id"] for row in rows})
            )
            channels = {row.id: channel_of(row) for row in session.scalars(theirs)} if rows else {}
        return [record_of(row, channels[row["channel_id"]]).post for row in rows]

    def count_undecided(self, networks: Collection[str]) -> int:
        with self.transaction() as session:
            return session.scalar(select(func.count()).where(_waiting(networks))) or 0

    def save(self, records: Sequence[Record], restraints: Sequence[Restraint] = ()) -> None:
        """Keep judgements and decisions. A message that was erased meanwhile stays erased."""
        rows = [{"post": r.post.id} | decided_columns(r) for r in records if r.post.id]
        with self.transaction() as session:
            if rows:
                session.connection().execute(BY_ID, rows)
            for restraint in restraints:
                session.merge(RestraintRow(**vars(restraint)))

    def save_hindsight(self, judgements: Mapping[int, Judgement], context: Sequence[Post]) -> None:
        """Keep nothing if a message that the verdicts draw on has been erased meanwhile."""
        rows = [{"post": id} | hindsight_columns(judged) for id, judged in judgements.items()]
        remaining = select(func.count()).where(MessageRow.id.in_([post.id for post in context]))
        with self.transaction() as session:
            session.connection().execute(BY_ID, rows)
            if session.scalar(remaining) != len(context):
                session.rollback()

    def restraints(self) -> list[Restraint]:
        with self.transaction() as session:
            rows = session.execute(select(RestraintRow.__table__)).mappings()
            return [Restraint(**row) for row in rows]

    def has_opted_out(self, post: Post) -> bool:
        identity = Identity(post.person, account=post.account)
        with self.transaction() as session:
            return Choices(session, post.channel.network, [identity]).opted_out(identity)

    def channels(self) -> list[Channel]:
        with self.transaction() as session:
            return list(
                map(channel_of, session.scalars(select(ChannelRow).order_by(ChannelRow.id)))
            )

    def archive(self, period: Period) -> Archive:
        return Archive(self.engine, period)

    def purge(self, now: datetime, retention_days: Mapping[int, float]) -> set[int]:
        """Set some channels' retention, and apply every channel's. Says which lost messages."""
        with self.transaction() as session:
            stored = session.execute(select(ChannelRow.id, ChannelRow.retention_days)).all()
        purged = set()
        for channel, own_days in stored:
            days = retention_days.get(channel, own_days)
            with self.transaction() as session:
                run = session.connection().execute
                run(update(ChannelRow).filter_by(id=channel).values(retention_days=days))
                for table in MessageRow, MovementRow:
                    expired = delete(table).filter_by(channel_id=channel)
                    if run(expired.where(table.time < now - timedelta(days=days))).rowcount:
                        purged.add(channel)
        return purged

    def erase(self, name: str, networks: Collection[str]) -> int:
        """Erase someone by name, unless several of the networks know it. Counts their messages."""
        with self.transaction() as session:
            erased = {own: erasure.erase_by_name(session, own, name) for own in sorted(networks)}
            if len(found := [network for network, count in erased.items() if count]) > 1:
                raise RarmError(
                    f"{name} has spoken on {' and '.join(found)}: choose with --network"
                )
        return sum(erased.values())

    def last_erasure(self) -> datetime | None:
        return erasure.last_erasure(self.engine)

    def scrub(self) -> bool:
        return erasure.scrub(self.engine)


def _waiting(networks: Collection[str]) -> ColumnElement[bool]:
    # The + 0 keeps SQLite on the index of waiting messages, and off those of whole channels.
    ours = (MessageRow.channel_id + 0).in_(
        select(ChannelRow.id).where(ChannelRow.network.in_(networks))
    )
    return MessageRow.reason.is_(None) & ours
