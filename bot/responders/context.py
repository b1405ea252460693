"""Gathers what a responder may see of a channel."""

from datetime import timedelta

from sqlalchemy import func

from rarm.model.features.calls import without_call

from ..commands import request
from ..network import ME
from ..pacing import EXCHANGE_ENDS
from ..store import Store
from ..store.choices import Identity
from ..store.tables import Record
from . import Question, Turn

MAX_TURNS = 12


def question_of(record: Record, earlier: list[Record]) -> Question:
    channel = record.channel
    return Question(
        network=channel.network,
        channel=None if channel.private else channel.title,
        speaker=record.speaker,
        text=request(record),
        inferred=record.basis == "inferred",
        conversation=[_turn(line) for line in earlier],
    )


def conversation_of(record: Record, store: Store) -> list[Record]:
    """The asker's own exchange with the bot. Others' lines come in only by a protocol reply."""
    asker, bot = Record.person == record.person, Record.person == ME
    exchange = asker & (Record.addressee_person == ME) | bot & (
        Record.called_person == record.person
    )
    opener = asker & (Record.basis == "room")
    same = func.coalesce(Record.conversation, 0) == (record.conversation or -1)
    # The models can miss a link, so lines just exchanged belong to the conversation anyway.
    recent = Record.time > record.time - EXCHANGE_ENDS
    wanted = (exchange | opener) & same | exchange & recent & (Record.thread == record.thread)
    if record.quoted:
        wanted |= Record.id == record.quoted
    today = Record.time > record.time - timedelta(days=1)
    lines = store.latest(record, MAX_TURNS, ~Record.aside, today, wanted)
    people = set(map(_whose, lines))
    opted_out = {who for who in people if store.has_opted_out(record.channel.network, who)}
    return [line for line in lines if _whose(line) not in opted_out]


def _whose(line: Record) -> Identity:
    """An answer gives away its question, so it counts as the asker's."""
    if line.person == ME:
        return Identity(line.called_person or ME)
    return Identity(line.person, account=line.account)


def _turn(line: Record) -> Turn:
    if line.person == ME:
        return Turn(line.speaker, without_call(line.text, line.called_name or ""), from_bot=True)
    return Turn(line.speaker, request(line))
