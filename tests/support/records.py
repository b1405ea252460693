from datetime import UTC, datetime
from itertools import count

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
