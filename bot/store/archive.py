"""Reads one channel's past, a page at a time, so that no long transaction holds up the bot."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, Engine, func, null, select, union

from .tables import Movement, Record

PAGE = 5000


@dataclass(frozen=True)
class Period:
    since: datetime | None = None
    until: datetime | None = None  # not included


@dataclass(frozen=True)
class Archive:
    engine: Engine
    period: Period

    def rows(self, table: type[Record | Movement], channel_id: int) -> Iterator[Any]:
        """Plain rows, in the order in which they were stored."""
        within = self._within(table, [channel_id])
        with self.engine.connect() as connection:
            ends = select(func.min(table.id), func.max(table.id)).where(*within)
            first, last = connection.execute(ends).one()
        page = select(table.__table__).where(table.channel_id == channel_id).order_by(table.id)
        while first is not None and first <= last:
            with self.engine.connect() as connection:
                rows = connection.execute(
                    page.where(table.id.between(first, last)).limit(PAGE)
                ).all()
            yield from (row for row in rows if self._holds(row.time))
            first = (rows[-1].id if rows else last) + 1

    def oldest(self, channel_id: int) -> datetime | None:
        """The time of the first message."""
        with self.engine.connect() as connection:
            return connection.scalar(
                select(func.min(Record.time)).where(*self._within(Record, [channel_id]))
            )

    def sightings(self, channel_ids: list[int]) -> list[tuple[str, str, str | None]]:
        """Each id with each name and account that it has had, at any time."""
        said, moved = Record.channel_id.in_(channel_ids), Movement.channel_id.in_(channel_ids)
        renamed = Movement.kind == "rename"
        everyone: CompoundSelect[Any, Any, Any] = union(
            select(Record.person, Record.speaker, Record.account).where(said).distinct(),
            select(Record.called_person, Record.called_name, null()).where(said).distinct(),
            select(Movement.person, Movement.name, null()).where(moved),
            select(Movement.person, Movement.other, null()).where(moved, renamed),
            select(Movement.other_person, Movement.other, null()).where(moved),
        )
        with self.engine.connect() as connection:
            return [(p, name, a) for p, name, a in connection.execute(everyone) if p and name]

    def renames(self, channel_ids: list[int]) -> list[tuple[str, str]]:
        """Each id with the one that its new nick gets after a reconnection."""
        query = select(Movement.person, Movement.other).filter_by(kind="rename").distinct()
        with self.engine.connect() as connection:
            rows = connection.execute(query.where(Movement.channel_id.in_(channel_ids)))
            return [(p, nick.lower()) for p, nick in rows if p and nick and not p.startswith("@")]

    def _within(
        self, table: type[Record | Movement], channel_ids: list[int]
    ) -> list[ColumnElement[bool]]:
        since, until = self.period.since, self.period.until
        limits = [table.time >= since] if since else []
        return [
            table.channel_id.in_(channel_ids),
            *limits,
            *([table.time < until] if until else []),
        ]

    def _holds(self, time: datetime) -> bool:
        since, until = self.period.since, self.period.until
        return (not since or since <= time) and (not until or time < until)
