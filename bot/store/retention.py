"""Deletes what a channel has kept for long enough."""

from datetime import datetime, timedelta

from sqlalchemy import delete, exists, update
from sqlalchemy.orm import Session

from .tables import ChannelRow, ExportRow, LessonRow, MessageRow, MovementRow, RestraintRow

REFERRING = MessageRow, MovementRow, RestraintRow, ExportRow, LessonRow


def expire(session: Session, channel: int, days: float, now: datetime) -> None:
    run, own = session.connection().execute, update(ChannelRow).filter_by(id=channel)
    run(own.values(retention_days=days))
    for table in MessageRow, MovementRow:
        expired = delete(table).filter_by(channel_id=channel)
        if run(expired.where(table.time < now - timedelta(days=days))).rowcount:
            # This outdates the channel's window, but is not worth a rewrite of the files.
            run(own.values(erasures=ChannelRow.erasures + 1, scrubbed=ChannelRow.scrubbed + 1))
    unused = (~exists().where(table.channel_id == channel) for table in REFERRING)
    private = delete(ChannelRow).filter_by(id=channel, private=True, scrubbed=ChannelRow.erasures)
    run(private.where(*unused))
