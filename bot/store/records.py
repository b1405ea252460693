"""Turns rows into frozen values, and back."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from rarm.chat.message import Verdict, addressee_names

from ..policy.gate import Decision
from ..policy.reasons import NOTHING_FOUND, Reason
from ..values import Channel, Command, Post, Utterance
from .tables import ChannelRow

UTTERANCE = [field.name for field in fields(Utterance)]
POST = [*UTTERANCE, "id", "quoted", "edit_id", "edited"]
VERDICT = (
    "addressee",
    "addressee_person",
    "basis",
    "confidence",
    "actionable",
    "reply_to",
    "conversation",
    "doubtful",
)
# The column for each of those fields, in a live verdict and in one made in hindsight.
LIVE = {name: name for name in VERDICT}
HINDSIGHT = {name: f"hindsight_{name}" for name in VERDICT}

Row = Mapping[Any, Any]


@dataclass(frozen=True)
class Record:
    """A post, and all that the bot has made of it."""

    post: Post
    verdict: Verdict | None = None
    decision: Decision | None = None
    hindsight: Verdict | None = None
    disputed: bool = False  # by `!notyou`
    wrong: bool = False  # its answer was called wrong
    rejected: bool = False  # its asker turned down what the bot had for it

    @property
    def failed(self) -> bool:
        """Whether it was for the bot, which had nothing for it that would do."""
        return self.rejected or bool(self.decision and self.decision.reason in NOTHING_FOUND)


def channel_of(row: ChannelRow) -> Channel:
    return Channel(
        row.name, row.alias, row.private, id=row.id, network=row.network, erasures=row.erasures
    )


def record_of(row: Row, channel: Channel) -> Record:
    if channel.private != row["private"]:
        channel = replace(channel, private=row["private"])
    post = Post(
        **{name: row[name] for name in POST},
        channel=channel,
        is_command=row["aside"],
        command=row["command"] and Command(row["command"], row["argument"]),
    )
    items = row["answer"].split("\n") if row["answer"] else ()
    decision = row["reason"] and Decision(
        reason=Reason[row["reason"]],
        items=items,
        responder=row["responder"],
        source=row["source"],
        score=row["score"],
        question_id=row["question_id"],
    )
    live = _verdict(row, LIVE)
    if live and row["second_opinion"]:
        live = replace(live, second_opinion=row["second_opinion"])
    hindsight = _verdict(row, HINDSIGHT)
    return Record(post, live, decision, hindsight, row["disputed"], row["wrong"], row["rejected"])


def decided_columns(record: Record) -> dict[str, Any]:
    decision = record.decision
    assert decision
    # A command's output quotes other messages, which may be erased before this one.
    items = () if record.post.is_command else decision.items
    return {
        **verdict_columns(record.verdict, LIVE),
        # The verdict's list is fuller, as the tracker also knows those who have left.
        "also_called": (record.verdict or record.post).also_called,
        "second_opinion": record.verdict and record.verdict.second_opinion,
        "reason": decision.reason.name,
        "answer": "\n".join(items) or None,
        "responder": decision.responder,
        "source": decision.source,
        "score": decision.score,
        "question_id": decision.question_id,
        "command": None,
        "argument": None,
    }


def verdict_columns(verdict: Verdict | None, columns: Mapping[str, str]) -> dict[str, Any]:
    """With no verdict, the values that clear those columns."""
    if not verdict:
        return dict.fromkeys(columns.values()) | {columns["actionable"]: False}
    return {column: getattr(verdict, name) for name, column in columns.items()}


def _verdict(row: Row, columns: Mapping[str, str]) -> Verdict | None:
    values = {name: row[column] for name, column in columns.items()}
    if not values["basis"]:
        return None
    values["doubtful"] = bool(values["doubtful"])  # null in older rows
    said = {name: row[name] for name in ("time", "speaker", "text")}
    others = row["also_called"] if values["basis"] == "explicit" else ()
    others = tuple(other for other in others if other.person != values["addressee_person"])
    addressees = addressee_names(values["addressee"], others)
    return Verdict(line=row["id"], **said, **values, addressees=addressees, also_called=others)
