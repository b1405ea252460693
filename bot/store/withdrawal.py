"""Takes back what the bot has said, or is about to say, from a line that is erased or edited."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select, text, update
from sqlalchemy.orm import Session

from ..config import FAQ
from ..policy.reasons import Reason
from ..values import ME
from .tables import ChannelRow, EventTable, MessageRow

WITHDRAWN = {"answer": None, "withdrawn": True}
IN_AN_EXCHANGE = timedelta(days=1)  # for this long, a line is shown to responders
BY_THE_BOT = MessageRow.person + "" == ME  # the + keeps SQLite off the index of people
# The FAQ has words of its own. Any other responder may repeat what it was shown.
MAY_QUOTE = (MessageRow.responder != FAQ) | (MessageRow.reason == Reason.unfinished.name)


class Removal(NamedTuple):
    """Some rows, and the values that overwrite them. With no values, the rows are deleted."""

    table: EventTable
    rows: ColumnElement[bool]
    values: Mapping[str, object] | None = None

    def apply(self, session: Session, limit: int | None = None) -> Sequence[int]:
        """Returns the channel of each row that it changed."""
        table = self.table
        rows = self.rows
        if limit is not None:
            rows = table.id.in_(select(table.id).where(rows).limit(limit).correlate(None))
        change = update(table).values(self.values) if self.values else delete(table)
        return session.connection().scalars(change.where(rows).returning(table.channel_id)).all()


def count_erasure(session: Session, channels: Collection[int]) -> None:
    """This outdates windows, verdicts and output from before, in every process."""
    counted = update(ChannelRow).values(erasures=ChannelRow.erasures + 1)
    session.connection().execute(counted.where(ChannelRow.id.in_(channels)))


def delete_messages(session: Session, ids: Collection[int]) -> set[int]:
    """Delete some messages, and the bot's answers to them. Returns their channels."""
    run = session.connection().execute
    quoting = MessageRow.quoted.in_(ids)
    _withdraw_answers(session, quoting & MAY_QUOTE)
    run(delete(MessageRow).where(quoting, BY_THE_BOT))
    run(update(MessageRow).where(quoting).values(quoted=None))
    answering = MessageRow.question_id.in_(ids)
    _withdraw_answers(session, answering)
    run(update(MessageRow).where(answering).values(question_id=None, source=None))
    return set(Removal(MessageRow, MessageRow.id.in_(ids)).apply(session))


def withdraw_quotations(session: Session, line: MessageRow) -> None:
    """Take back every answer and command output that may hold a line's present text."""
    here = MessageRow.channel_id == line.channel_id
    asker = line.called_person if line.person == ME else line.person
    exchange = here & MessageRow.time.between(line.time, line.time + IN_AN_EXCHANGE)
    exchange &= (MessageRow.person + "" == asker) & (MessageRow.id + 0 >= line.id)
    _withdraw_answers(session, exchange & MAY_QUOTE)
    _withdraw_answers(session, (MessageRow.quoted == line.id) & MAY_QUOTE)
    _withdraw_answers(session, (MessageRow.question_id == line.id) & MAY_QUOTE)
    if line.person == ME:
        Removal(MessageRow, MessageRow.id == line.quoted, WITHDRAWN).apply(session)
    for removal in command_output(here & (MessageRow.id > line.id)):
        removal.apply(session)
    count_erasure(session, [line.channel_id])


def command_output(where: ColumnElement[bool]) -> Iterator[Removal]:
    """A command's output can quote any line. Marking the command also keeps out a late echo."""
    commands = where & text("aside") & ~MessageRow.withdrawn
    yield Removal(MessageRow, commands & BY_THE_BOT)
    yield Removal(MessageRow, commands & MessageRow.reason.is_not(None), WITHDRAWN)


def _withdraw_answers(session: Session, questions: ColumnElement[bool]) -> None:
    run = session.connection().execute
    if ids := run(select(MessageRow.id).where(questions, ~BY_THE_BOT)).scalars().all():
        run(update(MessageRow).where(MessageRow.id.in_(ids)).values(WITHDRAWN))
        run(delete(MessageRow).where(MessageRow.quoted.in_(ids), BY_THE_BOT))
