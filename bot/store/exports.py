"""The record of who exported what."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session, sessionmaker

from ..values import Channel
from .records import channel_of
from .tables import ChannelRow, ExportRow


@dataclass(frozen=True)
class Export:
    channel: Channel
    time: datetime
    by: str
    format: str
    since: datetime | None
    until: datetime | None
    file: str | None = None  # its path, until retention deletes it
    oldest: datetime | None = None  # the time of the first line in that file


COLUMNS = [field.name for field in fields(Export) if field.name != "channel"]


@dataclass(frozen=True)
class ExportLog:
    _sessions: sessionmaker[Session]

    def add(self, exports: Iterable[Export]) -> None:
        with self._sessions.begin() as session:
            for export in exports:
                values = {column: getattr(export, column) for column in COLUMNS}
                session.add(ExportRow(channel_id=export.channel.id, **values))

    def all(self) -> list[Export]:
        return self._where()

    def made_by(self, by: str, channel: Channel) -> list[Export]:
        return self._where(ExportRow.by == by, ExportRow.channel_id == channel.id)

    def with_files(self) -> list[Export]:
        return self._where(ExportRow.file.is_not(None))

    def note_deleted(self, file: str) -> None:
        with self._sessions.begin() as session:
            session.execute(update(ExportRow).filter_by(file=file).values(file=None))

    def _where(self, *conditions: ColumnElement[bool]) -> list[Export]:
        query = select(ExportRow, ChannelRow).join(ChannelRow).where(*conditions)
        with self._sessions.begin() as session:
            return [
                Export(channel_of(channel), *(getattr(row, column) for column in COLUMNS))
                for row, channel in session.execute(query.order_by(ExportRow.id))
            ]
