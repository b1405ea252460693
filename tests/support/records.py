import asyncio
from datetime import UTC, datetime
from itertools import count

from rarm.bot.commands import find_commands
from rarm.bot.export.stored import Selection, find_channels, stored_transcript
from rarm.bot.judging.live import JUDGED_AT_ONCE, Judge
from rarm.bot.networks.events import Edited, Heard, MembershipChanged
from rarm.bot.policy.gate import Decision
from rarm.bot.policy.reasons import Reason
from rarm.bot.store import Record
from rarm.bot.values import ME, Channel, Place, Post
from rarm.chat.message import MembershipEvent
from rarm.model import Verdict

EVENT_IDS = map(str, count())
HELP = Place("#help")
SILENCE = Decision(Reason.for_room)


def heard(text, speaker="alice", **fields):
    defaults = {"place": HELP, "event_id": next(EVENT_IDS), "time": datetime.now(UTC)}
    return Heard(
        **{**defaults, "person": speaker.lower(), "speaker": speaker, "text": text, **fields}
    )


def answer_to(question, text):
    called = {"called_person": question.person, "called_name": question.speaker}
    return heard(text, "rarm", person=ME, reply_to_event=question.event_id, **called)


def edited(line, text, person=None):
    return Edited(line.event_id, heard(text, person or line.person, place=line.place))


def happened(kind, name, nick=None, vacated=None, **fields):
    membership = {"time": datetime.now(UTC), "kind": kind, "person": name, "name": name, **fields}
    return MembershipChanged(
        place=HELP,
        event_id=next(EVENT_IDS),
        membership=MembershipEvent(**membership),
        nick=nick,
        vacated=vacated,
    )


def add(store, *events, network="net", cursor=None):
    return store.add(network, events, cursor, find_commands(events, "!"))


def judge(store, tracker):
    """Give the waiting messages their live verdicts."""
    judge, records = Judge(tracker, store.history, lambda _: "rarm"), []
    while posts := store.undecided(["net"], JUDGED_AT_ONCE):
        judged = zip(posts, asyncio.run(judge.judge(posts)), strict=True)
        records += [Record(*pair, SILENCE) for pair in judged]
        store.save(records[-len(posts) :])
    return records


def post(**fields):
    defaults = {"id": 1, "channel": Channel("#help", id=1, network="net"), "event_id": "1"}
    defaults |= {"time": datetime.now(UTC), "person": "alice", "speaker": "alice"}
    return Post(**{**defaults, "text": "and on windows?", **fields})


def verdict(**fields):
    """That a line seems to be for the bot."""
    defaults = {"addressee": "rarm", "addressee_person": ME, "basis": "inferred"}
    defaults |= {"line": 1, "time": datetime.now(UTC), "speaker": "alice", "text": ""}
    defaults |= {"reply_to": None, "conversation": None}
    return Verdict(**{**defaults, "confidence": 0.9, "actionable": True, **fields})


def for_room(post):
    nobody = {"addressee": None, "addressee_person": None, "actionable": False}
    return verdict(**nobody, basis="room", conversation=post.id)


def transcript_of(store, channel=None, network=None, **selection):
    return stored_transcript(store, find_channels(store, channel, network), Selection(**selection))


def stored_rows(store, channel=None, network=None, **selection):
    return [said.row for said in transcript_of(store, channel, network, **selection).messages()]
