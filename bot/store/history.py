"""Looks things up in a channel's stored messages. Each method blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, func, or_, select, update
from sqlalchemy.orm import Session, sessionmaker

from ..policy.pacing import EXCHANGE_ENDS
from ..values import ME, Channel, Post
from .choices import Choices
from .identity import Identity
from .records import Record, record_of
from .tables import MessageRow
from .withdrawal import IN_AN_EXCHANGE

CHAT = ~MessageRow.aside  # neither a command nor its output


@dataclass(frozen=True)
class History:
    _sessions: sessionmaker[Session]

    def window(self, before: Post, size: int) -> list[Record]:
        """The judged posts that lead up to one. In a thread, only the thread's and its root."""
        conversation = func.coalesce(MessageRow.conversation, MessageRow.hindsight_conversation)
        judged = CHAT & conversation.is_not(None)
        window = self._latest(before, size, judged, MessageRow.thread == before.thread)
        if before.thread and len(window) < size:
            return self._latest(before, 1, judged, MessageRow.event_id == before.thread) + window
        return window

    def in_thread(self, before: Post, limit: int) -> list[Record]:
        return self._latest(before, limit, CHAT, MessageRow.thread == before.thread)

    def in_thread_by(self, person: str | None, before: Post, limit: int) -> list[Record]:
        theirs = MessageRow.thread == before.thread, MessageRow.person == person
        return self._latest(before, limit, CHAT, *theirs)

    def quoted_by(self, post: Post) -> list[Record]:
        return self._latest(post, 1, CHAT, MessageRow.id == post.quoted)

    def last_by(self, person: str, before: Post) -> Record | None:
        return next(iter(self._latest(before, 1, CHAT, MessageRow.person == person)), None)

    def person_called(self, name: str, before: Post, members: Mapping[str, str]) -> str | None:
        """The member who goes by a name now, or else who last spoke under it."""
        for person, shown in members.items():
            if name.casefold() in (person.casefold(), shown.casefold()):
                return person
        named = or_(func.lower(MessageRow.speaker) == func.lower(name), MessageRow.person == name)
        return next((record.post.person for record in self._latest(before, 1, named)), None)

    def recent(self, before: Post, period: timedelta, limit: int) -> list[Record]:
        return self._latest(before, limit, CHAT, _within(period, before))

    def dispute_last_answer(self, person: str, before: Post, within: timedelta) -> Record | None:
        """Mark the last line of theirs that had an answer, even one that was held back."""
        answered = CHAT, MessageRow.answer.is_not(None), _within(within, before)
        for record in self._latest(before, 1, MessageRow.person == person, *answered):
            self.mark(record.post.id, disputed=True)
            return record
        return None

    def mark(self, line: int | None, **flags: bool) -> None:
        """Sets `disputed`, `wrong` or `rejected`."""
        with self._sessions.begin() as session:
            session.execute(update(MessageRow).filter_by(id=line).values(flags))

    def exchange(self, post: Post, conversation: int | None, limit: int) -> list[Record]:
        """The asker's own exchange with the bot. Others' lines come in only by a protocol reply."""
        asker = MessageRow.person == post.person
        bot = MessageRow.person == ME
        asked = asker & (MessageRow.addressee_person == ME)
        exchange = asked | (bot & (MessageRow.called_person == post.person))
        opener = asker & (MessageRow.basis == "room")
        same = func.coalesce(MessageRow.conversation, 0) == (conversation or -1)
        # The models can miss a link, so lines just exchanged belong to the conversation anyway.
        recent = (MessageRow.time > post.time - EXCHANGE_ENDS) & (MessageRow.thread == post.thread)
        quoted = MessageRow.id == (post.quoted or 0)
        wanted = or_((exchange | opener) & same, exchange & recent, quoted)
        return self._latest(post, limit, CHAT, _within(IN_AN_EXCHANGE, post), wanted)

    def without_opted_out(self, records: Sequence[Record]) -> list[Record]:
        """The records are one channel's. An answer gives away its question, so it goes with it."""
        if not records:
            return []
        lines = [r.post.quoted if r.post.person == ME else r.post.id for r in records]
        columns = MessageRow.person, MessageRow.account, MessageRow.host_hash, MessageRow.connection
        authors = select(MessageRow.id, *columns).where(MessageRow.id.in_(lines))
        with self._sessions.begin() as session:
            owners = {
                line: Identity(person, account=account, host_hash=host, connection=connection)
                for line, person, account, host, connection in session.execute(authors)
            }
            choices = Choices(session, records[0].post.channel.network, owners.values())
            kept = {line for line, owner in owners.items() if not choices.opted_out(owner)}
        return [record for record, line in zip(records, lines, strict=True) if line in kept]

    def next_unreviewed(self, channel: Channel, after: int) -> Post | None:
        waiting = MessageRow.id > after, MessageRow.hindsight_basis.is_(None)
        return next((record.post for record in self._select(channel, 1, CHAT, *waiting)), None)

    def thread_from(self, first: Post, limit: int) -> list[Record]:
        later = MessageRow.id >= first.id, MessageRow.thread == first.thread
        return self._select(first.channel, limit, CHAT, *later)

    def _latest(self, before: Post, limit: int, *conditions: ColumnElement[bool]) -> list[Record]:
        """Oldest first. Everything stored comes before a post that is off the record."""
        earlier = [MessageRow.id < before.id] if before.id else []
        if before.channel.private:
            earlier += _own_conversation(before)
        return self._select(before.channel, limit, *earlier, *conditions, backwards=True)[::-1]

    def _select(
        self, channel: Channel, limit: int, *where: ColumnElement[bool], backwards: bool = False
    ) -> list[Record]:
        order = MessageRow.id.desc() if backwards else MessageRow.id.asc()
        query = select(MessageRow.__table__).where(*where)
        query = query.filter_by(channel_id=channel.id, private=channel.private)
        with self._sessions.begin() as session:
            rows = session.execute(query.order_by(order).limit(limit)).mappings()
            return [record_of(row, channel) for row in rows]


def _within(period: timedelta, before: Post) -> ColumnElement[bool]:
    """The bound on ids ends a search that finds little, long before the channel's first line."""
    recent = MessageRow.time > before.time - period
    first = select(MessageRow.id).filter_by(channel_id=before.channel.id).where(recent)
    start = first.order_by(MessageRow.time).limit(1).correlate(None).scalar_subquery()
    return recent & (MessageRow.id >= start)


def _own_conversation(post: Post) -> list[ColumnElement[bool]]:
    """A private room can pass from one person to another. A thread's root belongs to it."""
    person = post.called_person if post.person == ME else post.person
    theirs = (MessageRow.person + "" == person) | (MessageRow.called_person + "" == person)
    return [theirs, (MessageRow.thread == post.thread) | (MessageRow.event_id == post.thread)]
