from datetime import UTC, datetime
from itertools import count

from rarm.bot.export.stored import Selection, find_channels, stored_transcript
from rarm.bot.export.transcript import Said
from rarm.bot.network import ME, Heard, Place
from rarm.bot.store.tables import Channel, Record

EVENT_IDS = map(str, count())
HELP = Place("#help")


def heard(text, speaker="alice", **fields):
    defaults = {"place": HELP, "event_id": next(EVENT_IDS), "time": datetime.now(UTC)}
    return Heard(**{**defaults, "person": speaker, "speaker": speaker, "text": text, **fields})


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
