from datetime import UTC, datetime
from itertools import count

from rarm.bot.commands import parse_command
from rarm.bot.export.stored import Selection, find_channels, stored_transcript
from rarm.bot.export.transcript import Said
from rarm.bot.network import ME, Happened, Heard, Place
from rarm.bot.store.tables import Channel, Record
from rarm.bot.windows import Windows, judge_by_name

EVENT_IDS = map(str, count())
HELP = Place("#help")


def heard(text, speaker="alice", **fields):
    defaults = {"place": HELP, "event_id": next(EVENT_IDS), "time": datetime.now(UTC)}
    return Heard(
        **{**defaults, "person": speaker.lower(), "speaker": speaker, "text": text, **fields}
    )


def answer_to(question, text):
    called = {"called_person": question.person, "called_name": question.speaker}
    return heard(text, "rarm", person=ME, reply_to_event=question.event_id, **called)


def happened(kind, name, **fields):
    defaults = {"place": HELP, "event_id": next(EVENT_IDS), "time": datetime.now(UTC)}
    return Happened(**{**defaults, "kind": kind, "person": name, "name": name, **fields})


def add(store, *events, network="net", cursor=None):
    parsed = {e.event_id: parse_command(e, "!") for e in events if isinstance(e, Heard)}
    return store.add(network, events, cursor, {id: c.name for id, c in parsed.items() if c})


def judge(store, tracker):
    """Give the waiting messages their live verdicts."""
    records, windows = store.undecided(["net"], 10_000), Windows(tracker, store.window)
    for record in records:
        judge_by_name(record, "rarm")
        record.reason = "for_room"
    windows.judge([record for record in records if not record.aside], set())
    windows.judge([], {record.channel_id for record in records})
    store.save(records)
    return records


def record(**fields):
    """A line from alice that the models took to be for the bot."""
    message = {"channel": Channel(private=False), "channel_id": 1, "time": datetime.now(UTC)}
    message |= {"person": "alice", "speaker": "alice", "text": "and on windows?"}
    message |= dict.fromkeys(["aside", "automated", "history", "moderator"], False)
    verdict = {"addressee": "rarm", "addressee_person": ME, "basis": "inferred"}
    return Record(**{**message, **verdict, "confidence": 0.9, "actionable": True, **fields})


def transcript_of(store, channel=None, network=None, **selection):
    return stored_transcript(store, find_channels(store, channel, network), Selection(**selection))


def stored_rows(store, channel=None, network=None, **selection):
    sections = transcript_of(store, channel, network, **selection).sections
    return [item.row for section in sections for item in section.items if isinstance(item, Said)]
