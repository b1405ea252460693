"""Decides whether the bot speaks, and says why. No other code sets a reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..schema.manners import Mode
from ..values import ME, Judgement, Post, Recipient
from .reasons import SPOKEN, Reason

DONT_KNOW = "I don't know that one, sorry."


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


@dataclass(frozen=True)
class Decision:
    reason: Reason
    items: Sequence[str] = ()  # what the bot says, or would have said
    responder: str | None = None
    source: str | None = None
    score: float | None = None
    recipient: Recipient | None = None  # if it is not for the post's author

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
    silences = {
        Reason.own: post.person == ME,
        Reason.automated: post.automated,
        Reason.stale: post.history or now.stale,
        Reason.unjudged: judgement is None,
        Reason.noise: basis == "noise",
        Reason.for_room: basis == "room",
        Reason.for_other: judgement and judgement.addressee_person != ME,
        Reason.other_command: inferred and now.prefixed,
        Reason.unsure: judgement and not judgement.actionable,
        Reason.named_only: inferred and (now.mode == "named" or post.id is None),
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
        return Decision(Reason.unfinished)
    if not found.items and (inferred or command):
        reason = Reason.failed if found.failed else Reason.no_answer
        return Decision(reason, source=found.source, score=found.score)
    answers = {
        Reason.observed: now.mode == "observe" and not found.even_if_observing,
        Reason.unknown: not found.items,
        Reason.guessed: found.guess,
        Reason.command: command,
        Reason.private: post.channel.private,
        Reason.inferred: inferred,
    }
    reason = next((reason for reason, applies in answers.items() if applies), Reason.named)
    items = found.items or [DONT_KNOW]
    return Decision(reason, items, found.responder, found.source, found.score, found.recipient)
