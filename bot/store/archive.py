"""Reads one channel's public past, a page at a time, so that no transaction holds up the bot."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, CompoundSelect, Engine, false, func, null, select, true, union

from rarm.chat.message import MembershipEvent

from ..values import Channel
from .records import Record, Row, record_of
from .tables import EventTable, MembershipRow, MessageRow

PAGE = 5000


@dataclass(frozen=True)
class Period:
    since: datetime | None = None
    until: datetime | None = None  # not included


@dataclass(frozen=True)
class Archive:
    engine: Engine
    period: Period

    def records(self, channel: Channel) -> Iterator[Record]:
        return (record_of(row, channel) for row in self._rows(MessageRow, channel.id))

    def membership_events(self, channel: Channel) -> Iterator[MembershipEvent]:
        names = [field.name for field in fields(MembershipEvent)]
        rows = self._rows(MembershipRow, channel.id)
        return (MembershipEvent(**{name: row[name] for name in names}) for row in rows)

    def oldest(self, channel_id: int) -> datetime | None:
        """The time of the first message."""
        first = select(func.min(MessageRow.time)).where(MessageRow.channel_id == channel_id)
        with self.engine.connect() as connection:
            return connection.scalar(first.where(self._within(MessageRow)))

    def sightings(self, channel_ids: list[int]) -> list[tuple[str, str, str | None]]:
        """Each id with each name and account that it has had, at any time."""
        said = MessageRow.channel_id.in_(channel_ids) & ~MessageRow.private
        moved = MembershipRow.channel_id.in_(channel_ids)
        renamed = MembershipRow.kind == "rename"
        everyone: CompoundSelect[Any, Any, Any] = union(
            select(MessageRow.person, MessageRow.speaker, MessageRow.account)
            .where(said)
            .distinct(),
            select(MessageRow.called_person, MessageRow.called_name, null()).where(said).distinct(),
            select(MembershipRow.person, MembershipRow.name, null()).where(moved),
            select(MembershipRow.person, MembershipRow.other, null()).where(moved, renamed),
            select(MembershipRow.other_person, MembershipRow.other, null()).where(moved),
        )
        with self.engine.connect() as connection:
            found = [(p, name, a) for p, name, a in connection.execute(everyone) if p and name]
            shared = select(MessageRow.also_called).where(said, MessageRow.also_called.is_not(None))
            others = dict.fromkeys(chain.from_iterable(connection.scalars(shared)))
        return found + [(other.person, other.name, None) for other in others]

    def changes(self, channel_ids: list[int]) -> Iterator[MembershipEvent]:
        """The membership events of any time, each once, though several channels saw it."""
        row = MembershipRow
        columns = row.time, row.kind, row.name, row.other, row.person
        query = select(*columns).where(row.channel_id.in_(channel_ids)).group_by(*columns)
        with self.engine.connect() as connection:
            rows = connection.execute(query.order_by(row.time, func.min(row.id))).mappings()
            yield from (MembershipEvent(**found) for found in rows)

    def logins(self, channel_ids: list[int]) -> Iterator[tuple[tuple[str, str, str], datetime]]:
        """When each id first and last spoke under each name and account."""
        row = MessageRow
        columns = row.person, row.speaker, row.account
        query = select(*columns, func.min(row.time), func.max(row.time)).group_by(*columns)
        query = query.where(row.channel_id.in_(channel_ids), ~row.private)
        with self.engine.connect() as connection:
            for person, name, account, first, last in connection.execute(query):
                if account:
                    yield (person, name, account), first
                    yield (person, name, account), last

    def _rows(self, table: EventTable, channel_id: int) -> Iterator[Row]:
        """In the order in which they were stored."""
        here = table.channel_id == channel_id
        within = self._within(table)
        with self.engine.connect() as connection:
            ends = select(func.min(table.id), func.max(table.id)).where(here, within)
            first, last = connection.execute(ends).one()
        # The coalesce keeps the pages on the index of ids, and off that of times.
        page = select(table.__table__).where(here, func.coalesce(within, false()))
        page = page.order_by(table.id).limit(PAGE)
        while first is not None and first <= last:
            with self.engine.connect() as connection:
                rest = page.where(table.id.between(first, last))
                rows = connection.execute(rest).mappings().all()
            yield from rows
            first = (rows[-1]["id"] if rows else last) + 1

    def _within(self, table: EventTable) -> ColumnElement[bool]:
        within = ~MessageRow.private if table is MessageRow else true()
        if self.period.since:
            within &= table.time >= self.period.since
        if self.period.until:
            within &= table.time < self.period.until
        return within
