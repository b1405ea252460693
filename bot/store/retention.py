"""Deletes what a channel has kept for long enough."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import cast

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from ..policy.mutes import Kind, Mute
from .tables import ChannelRow, ExportRow, LessonRow, MembershipRow, MessageRow, MuteRow
from .withdrawal import count_erasure

REFERRING = MessageRow, MembershipRow, MuteRow, ExportRow, LessonRow


def set_retention(session: Session, channel: int, days: float) -> None:
    """Any bot that shares the database will apply it."""
    changed = update(ChannelRow).filter_by(id=channel).where(ChannelRow.retention_days != days)
    session.connection().execute(changed.values(retention_days=days))


def count_expired(session: Session, channel: int, days: float, now: datetime) -> int:
    expired = MessageRow.time < now - timedelta(days=days)
    return (
        session.scalar(select(func.count()).where(MessageRow.channel_id == channel, expired)) or 0
    )


def end_mutes(session: Session, channels: Collection[int], now: datetime) -> list[Mute]:
    """Those that have run out, and each `!notyou` of someone who has no line left there."""
    theirs = MessageRow.person == MuteRow.person
    here = MessageRow.channel_id + 0 == MuteRow.channel_id  # keeps SQLite on people's index
    gone = (MuteRow.kind == "dismissed") & ~exists().where(theirs, here)
    over = select(MuteRow).where(gone | (MuteRow.until < now))
    ended = []
    for row in session.scalars(over).all():
        if row.channel_id in channels:
            ended.append(Mute(cast(Kind, row.kind), row.channel_id, row.person, row.until))
            session.delete(row)
    return ended


def expire(session: Session, channel: int, days: float, now: datetime) -> None:
    run = session.connection().execute
    set_retention(session, channel, days)
    for table in MessageRow, MembershipRow:
        expired = delete(table).filter_by(channel_id=channel)
        if run(expired.where(table.time < now - timedelta(days=days))).rowcount:
            count_erasure(session, [channel])
    # A channel's row says that the files need clearing, so it stays until they are clear.
    unused = (~exists().where(table.channel_id == channel) for table in REFERRING)
    private = delete(ChannelRow).filter_by(id=channel, private=True, scrubbed=ChannelRow.erasures)
    run(private.where(*unused))
