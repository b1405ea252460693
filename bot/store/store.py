"""The way in to the database. Each method is one transaction, and blocks."""

import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from sqlalchemy import ColumnElement, bindparam, func, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from rarm.chat.errors import RarmError
from rarm.chat.message import Verdict

from ..config import StoreConfig
from ..networks.events import Event
from ..policy.mutes import Mute
from ..policy.privacy import PRIVACY_CHOICES
from ..policy.reasons import Reason
from ..values import ME, Channel, Command, Post
from . import erasure
from .archive import Archive, Period
from .claims import claim
from .database import open_database
from .exports import ExportLog
from .faults import describe
from .history import History
from .intake import Intake, Received
from .lessons import Lessons
from .records import HINDSIGHT, Record, channel_of, decided_columns, record_of, verdict_columns
from .retention import Retention
from .scrubbing import Files, scrub
from .sqlite_file import SqliteFile
from .tables import ChannelRow, CursorRow, MessageRow, MuteRow
from .worker import StoreWorker

BY_ID = MessageRow.id == bindparam("post")
UNCHANGED = ~MessageRow.withdrawn & (func.coalesce(MessageRow.edit_id, "") == bindparam("edit"))


class Store:
    """On the event loop, call a method as `await store.run(store.method, ...)`."""

    def __init__(self, config: StoreConfig, create: bool = True) -> None:
        self.config = config
        self.engine = open_database(config, create)
        self._file = SqliteFile(self.engine) if self.engine.dialect.name == "sqlite" else None
        sessions = sessionmaker(self.engine, expire_on_commit=False)
        self.transaction = sessions.begin
        self.run = StoreWorker()
        self.history = History(sessions)
        self.exports = ExportLog(sessions)
        self.lessons = Lessons(sessions)
        self.retention = Retention(sessions)

    def close(self) -> None:
        self.engine.dispose()

    def claim(self, network: str) -> AbstractContextManager[None]:
        return claim(self.engine, network)

    def file_fault(self) -> str | None:
        """Why the database's file is not the one that was opened. This one does not block."""
        return self._file.fault() if self._file else None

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
            if not rows:
                return []
            theirs = ChannelRow.id.in_({row["channel_id"] for row in rows})
            found = session.scalars(select(ChannelRow).where(theirs))
            channels = {row.id: channel_of(row) for row in found}
        return [record_of(row, channels[row["channel_id"]]).post for row in rows]

    def count_undecided(self, networks: Collection[str]) -> int:
        with self.transaction() as session:
            return session.scalar(select(func.count()).where(_waiting(networks))) or 0

    def save(self, records: Sequence[Record], mutes: Sequence[Mute] = ()) -> None:
        """Keep verdicts and decisions, but nothing that an erasure or an edit has overtaken."""
        with self.transaction() as session:
            outdated = _outdated(session, {record.post.channel for record in records})
            rows = []
            for record in records:
                post = record.post
                if not post.off_record:
                    kept = _without_addressees(record) if post.channel in outdated else record
                    rows.append(decided_columns(kept) | _version(post))
            if rows:
                session.connection().execute(update(MessageRow).where(BY_ID, UNCHANGED), rows)
            for mute in mutes:
                session.merge(MuteRow(**vars(mute)))

    def save_hindsight(self, verdicts: Mapping[int, Verdict], channel: Channel) -> None:
        rows = [{"post": id} | verdict_columns(new, HINDSIGHT) for id, new in verdicts.items()]
        with self.transaction() as session:
            if not _outdated(session, {channel}):
                session.connection().execute(update(MessageRow).where(BY_ID), rows)

    def may_answer(self, post: Post) -> bool:
        """Whether nothing that its answer can draw on has been erased or edited since."""
        with self.transaction() as session:
            if post.command and post.command.name not in PRIVACY_CHOICES:
                return not _outdated(session, {post.channel})
            held = select(MessageRow.id).where(BY_ID, UNCHANGED)
            return post.off_record or bool(session.scalar(held, _version(post)))

    def replace_reason(self, post: Post, old: Reason | None, new: Reason) -> None:
        rows = update(MessageRow).filter_by(id=post.id, reason=old and old.name)
        with self.transaction() as session:
            session.connection().execute(rows.values(reason=new.name, command=None, argument=None))

    def mutes(self) -> list[Mute]:
        with self.transaction() as session:
            rows = session.execute(select(MuteRow.__table__)).mappings()
            return [Mute(**row) for row in rows]

    def channels(self) -> list[Channel]:
        with self.transaction() as session:
            rows = session.scalars(select(ChannelRow).order_by(ChannelRow.id))
            return list(map(channel_of, rows))

    def archive(self, period: Period) -> Archive:
        self.finish_erasures()
        return Archive(self.engine, period)

    def erase(self, name: str, networks: Collection[str]) -> int:
        """Erase someone by name, unless several of the networks know it. Counts their messages."""
        with self.transaction() as session:
            erased = {own: erasure.order_by_name(session, own, name) for own in sorted(networks)}
            found = [network for network, count in erased.items() if count]
            if len(found) > 1:
                several = " and ".join(found)
                raise RarmError(f"{name} has spoken on {several}: choose with --network")
        self.finish_erasures()
        return sum(erased.values())

    def erase_some(self) -> bool:
        with self.transaction() as session:
            return erasure.erase_some(session)

    def finish_erasures(self) -> None:
        """Many transactions. The event loop has the `Eraser` for this."""
        while self.erase_some():
            time.sleep(erasure.PAUSE_SECONDS)

    def scrub(self, at_any_size: bool = False) -> Files:
        return scrub(self.engine, at_any_size)


def _outdated(session: Session, channels: Collection[Channel]) -> set[Channel]:
    """Those with an erasure since they were read. None can follow until the transaction ends."""
    these = ChannelRow.id.in_([channel.id for channel in channels])
    lock = update(ChannelRow).where(these).values(erasures=ChannelRow.erasures)  # changes nothing
    counts = session.connection().execute(lock.returning(ChannelRow.id, ChannelRow.erasures))
    now = dict(counts.all())
    return {channel for channel in channels if channel.erasures != now.get(channel.id)}


def _version(post: Post) -> dict[str, object]:
    """The parameters of BY_ID and UNCHANGED."""
    return {"post": post.id, "edit": post.edit_id or ""}


def _without_addressees(record: Record) -> Record:
    """After an erasure, as any addressee but the bot may be the one who was erased."""
    post = replace(record.post, also_called=())
    if not record.verdict or record.verdict.addressee_person not in (None, ME):
        return replace(record, post=post, verdict=None)
    return replace(record, post=post, verdict=replace(record.verdict, also_called=()))


def _waiting(networks: Collection[str]) -> ColumnElement[bool]:
    # The + 0 keeps SQLite on the index of waiting messages, and off those of whole channels.
    ours = select(ChannelRow.id).where(ChannelRow.network.in_(networks))
    return MessageRow.reason.is_(None) & (MessageRow.channel_id + 0).in_(ours)
