"""Decides whether the bot speaks, and says why. No other code sets a reason."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..schema.settings import Mode
from ..values import ME, Judgement, Post, Recipient
from .reasons import SPOKEN, Reason

DONT_KNOW = "I don't know that one, sorry."
QUOTING = re.compile(r"\s*+(?:[>`\"\u201c]|<\S+> )")  # as in "> rarm: help"
REHEARSED = 0.5  # the least confidence at which a trial looks for an answer


@dataclass(frozen=True)
class Situation:
    """What the gate needs to know besides the post and its judgement."""

    mode: Mode = "inferred"
    prefixed: bool = False
    stale: bool = False
    quiet: bool = False
    ignored: bool = False
    dismissed: bool = False
    helped: bool = False
    rate_limited: bool = False
    looping: bool = False


@dataclass(frozen=True)
class Found:
    """What a command or the responders came up with."""

    items: Sequence[str] = ()  # a reply's lines, or the entries of a list
    responder: str | None = None
    source: str | None = None  # the entry or page that it came from, or else the closest
    score: float | None = None
    recipient: Recipient | None = None
    guess: bool = False
    thanked: bool = False
    failed: bool = False
    even_if_observing: bool = False
    for_moderator: bool = False  # while observing, it is sent privately
    quoted: Sequence[Post] = ()  # the earlier lines that it may repeat


@dataclass(frozen=True)
class Decision:
    reason: Reason
    items: Sequence[str] = ()  # what the bot says, or would have said
    responder: str | None = None
    source: str | None = None
    score: float | None = None
    recipient: Recipient | None = None  # if it is not for the post's author
    privately: bool = False
    rehearsal: bool = False  # the answer is looked for only to be recorded

    @property
    def speaks(self) -> bool:
        return self.reason in SPOKEN

    def until_sent(self) -> "Decision":
        return replace(self, reason=Reason.unsent)


def decide(
    post: Post, judgement: Judgement | None, now: Situation, found: Found | None = None
) -> Decision:
    """`unfinished` asks for an answer to be looked for. Then call it again with what was found."""
    basis = judgement and judgement.basis
    command, inferred = post.aside, basis == "inferred"
    moderating = command and post.moderator
    held_back = judgement and _held_back(judgement, now)
    # A trial looks for an answer all the same, so that the operator can see what it would be.
    rehearsed = now.mode != "inferred" and judgement and judgement.confidence >= REHEARSED
    silences = {
        Reason.own: post.person == ME,
        Reason.automated: post.automated,
        Reason.stale: post.history or now.stale,
        Reason.unjudged: judgement is None,
        Reason.noise: basis == "noise",
        Reason.for_room: basis == "room",
        Reason.for_other: judgement and judgement.addressee_person != ME,
        Reason.other_command: inferred and now.prefixed,
        Reason.quoting: basis == "explicit"
        and not post.called_person
        and not command
        and QUOTING.match(post.text),
        Reason.unsure: held_back is Reason.unsure and not rehearsed,
        Reason.named_only: inferred and post.id is None,
        Reason.dismissed: now.dismissed and (inferred or (found and not command)),
        Reason.helped: inferred and now.helped,
        Reason.quiet: now.quiet and not moderating,
        Reason.ignored: now.ignored and not moderating,
        Reason.rate_limit: now.rate_limited and not moderating,
        Reason.loop: now.looping and not command,
        Reason.thanked: found and found.thanked,
    }
    if silence := next((reason for reason, applies in silences.items() if applies), None):
        return Decision(silence)
    if found is None:
        return Decision(Reason.unfinished, rehearsal=bool(held_back))
    if not found.items and (inferred or command):
        reason = held_back or (Reason.failed if found.failed else Reason.no_answer)
        return Decision(reason, source=found.source, score=found.score)
    observing = now.mode == "observe"
    answers = {
        Reason.observed: observing and not (found.even_if_observing or found.for_moderator),
        Reason.unknown: not found.items,
        Reason.guessed: found.guess,
        Reason.command: command,
        Reason.private: post.channel.private,
        Reason.inferred: inferred,
    }
    spoken = next((reason for reason, applies in answers.items() if applies), Reason.named)
    items = found.items or [DONT_KNOW]
    about = found.responder, found.source, found.score, found.recipient
    return Decision(held_back or spoken, items, *about, privately=observing and found.for_moderator)


def _held_back(judgement: Judgement, now: Situation) -> Reason | None:
    if not judgement.actionable:
        return Reason.unsure
    return Reason.named_only if now.mode == "named" and judgement.basis == "inferred" else None
