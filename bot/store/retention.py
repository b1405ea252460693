"""Deletes what a channel has kept for long enough."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session, sessionmaker

from ..policy.mutes import Kind, Mute
from .tables import ChannelRow, EventTable, ExportRow, LessonRow, MembershipRow, MessageRow, MuteRow
from .withdrawal import count_erasure

REFERRING = MessageRow, MembershipRow, MuteRow, ExportRow, LessonRow


@dataclass(frozen=True)
class Retention:
    """Each method blocks. `retention_days` is keyed by the channel's id."""

    _sessions: sessionmaker[Session]

    def set_days(self, retention_days: Mapping[int, float]) -> None:
        """Any bot that shares the database will apply them."""
        with self._sessions.begin() as session:
            for channel, days in retention_days.items():
                changed = (ChannelRow.id == channel) & (ChannelRow.retention_days != days)
                session.execute(update(ChannelRow).where(changed).values(retention_days=days))

    def count_expired(self, now: datetime, retention_days: Mapping[int, float]) -> int:
        total = 0
        with self._sessions.begin() as session:
            for channel, days in retention_days.items():
                expired = _expired(MessageRow, channel, days, now)
                total += session.scalar(select(func.count()).where(expired)) or 0
        return total

    def purge(self, now: datetime, retention_days: Mapping[int, float]) -> None:
        """Set some channels' retention, and apply every channel's."""
        self.set_days(retention_days)
        with self._sessions.begin() as session:
            stored = session.execute(select(ChannelRow.id, ChannelRow.retention_days)).all()
        for channel, days in stored:
            with self._sessions.begin() as session:
                _expire(session, channel, days, now)

    def end_mutes(self, now: datetime, channels: Collection[int]) -> list[Mute]:
        """Those that have run out, and each `!notyou` of someone who has no line left there."""
        theirs = MessageRow.person == MuteRow.person
        here = MessageRow.channel_id + 0 == MuteRow.channel_id  # keeps SQLite on people's index
        gone = (MuteRow.kind == "dismissed") & ~exists().where(theirs, here)
        over = select(MuteRow).where(gone | (MuteRow.until < now))
        ended = []
        with self._sessions.begin() as session:
            for row in session.scalars(over).all():
                if row.channel_id in channels:
                    ended.append(Mute(cast(Kind, row.kind), row.channel_id, row.person, row.until))
                    session.delete(row)
        return ended


def _expired(table: EventTable, channel: int, days: float, now: datetime) -> ColumnElement[bool]:
    return (table.channel_id == channel) & (table.time < now - timedelta(days=days))


def _expire(session: Session, channel: int, days: float, now: datetime) -> None:
    run = session.connection().execute
    for table in MessageRow, MembershipRow:
        if run(delete(table).where(_expired(table, channel, days, now))).rowcount:
            count_erasure(session, [channel])
    # A channel's row says that the files need clearing, so it stays until they are clear.
    unused = (~exists().where(table.channel_id == channel) for table in REFERRING)
    private = delete(ChannelRow).filter_by(id=channel, private=True, scrubbed=ChannelRow.erasures)
    run(private.where(*unused))
