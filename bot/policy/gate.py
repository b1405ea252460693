"""Decides whether the bot speaks, and says why."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rarm.chat.message import Verdict

from ..schema.settings import Mode
from ..values import ME, Post, Recipient
from .exchanges import Exchange
from .reasons import SPOKEN, Reason

DONT_KNOW = "I don't know that one, sorry."
GIVE_UP = "Sorry, then I have nothing that fits. I'll leave it to the people here."
QUOTING = re.compile(r"\s*+(?:[>`\"\u201c]|<\S+> )")  # as in "> rarm: help"
TRIAL_CONFIDENCE = 0.5  # from here up, a trial records what the bot would have answered


@dataclass(frozen=True)
class Situation:
    """What the gate needs to know besides the post and its verdict."""

    mode: Mode = "inferred"
    prefixed: bool = False  # it starts like a command
    stale: bool = False
    quiet: bool = False
    ignored: bool = False
    dismissed: bool = False  # its author has said `!notyou`
    helped: bool = False  # someone else is talking to its author
    invited: bool = False  # it answers the bot's open offer, or names an entry
    offer_ignored: bool = False  # the bot's last words to its author were an unasked offer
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
    reason: Reason | None = None  # for saying it, unless it is a plain answer
    silence: Reason | None = None  # why the line needs no answer
    asked_for: bool = False  # the line replies to the bot's last words
    question_id: int | None = None  # the earlier line that it answers
    exchange: Exchange | None = None  # where things stand once it is said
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
    quoted: Sequence[Post] = ()
    question_id: int | None = None  # the earlier line that it answers
    exchange: Exchange | None = None
    unasked_offer: bool = False

    @property
    def speaks(self) -> bool:
        return self.reason in SPOKEN


def reason_for_silence(post: Post, verdict: Verdict | None, now: Situation) -> Reason | None:
    """Whether to answer: the first reason not to, or None to look for an answer."""
    if post.person == ME:
        return Reason.own
    if post.automated:
        return Reason.automated
    if post.history or now.stale:
        return Reason.stale
    if verdict is None:
        return Reason.unjudged
    inferred = verdict.basis == "inferred"
    only_named = verdict.basis == "explicit" and not (post.called_person or post.is_command)
    on_trial = now.mode != "inferred" and verdict.confidence >= TRIAL_CONFIDENCE
    moderating = post.is_command and post.moderator
    silences = {
        Reason.noise: verdict.basis == "noise",
        Reason.for_room: verdict.basis == "room",
        Reason.for_other: verdict.addressee_person != ME,
        Reason.other_command: inferred and now.prefixed,
        Reason.quoting: only_named and not now.invited and QUOTING.match(post.text),
        Reason.unsure: not verdict.actionable and not on_trial,
        Reason.named_only: inferred and post.off_record,
        Reason.dismissed: inferred and now.dismissed,
        Reason.helped: inferred and now.helped and not now.invited,
        Reason.quiet: now.quiet and not moderating,
        Reason.ignored: now.ignored and not moderating,
        Reason.rate_limit: now.rate_limited and not moderating,
        Reason.loop: now.looping and not post.is_command,
    }
    return _first(silences)


def choose_reply(post: Post, verdict: Verdict, now: Situation, found: Found) -> Decision:
    """What to reply. A mute that came while the answer was looked for still stops it."""
    if now.dismissed and not post.is_command:
        return Decision(Reason.dismissed)
    if silence := reason_for_silence(post, verdict, now):
        return Decision(silence)
    if found.silence:
        return Decision(found.silence)
    inferred = verdict.basis == "inferred"
    withheld = reason_to_withhold(verdict, now)
    if not found.items and (inferred or post.is_command):
        reason = Reason.failed if found.failed else Reason.no_answer
        return Decision(withheld or reason, source=found.source, score=found.score)
    unasked_offer = inferred and found.reason is Reason.guessed and not found.asked_for
    if unasked_offer and now.offer_ignored:
        return Decision(withheld or Reason.offer_ignored, source=found.source, score=found.score)
    observing = now.mode == "observe"
    if observing and not (found.even_if_observing or found.for_moderator):
        withheld = withheld or Reason.observed
    reasons = {
        Reason.unknown: not found.items,
        Reason.command: post.is_command,
        Reason.private: post.channel.private,
        Reason.inferred: inferred,
    }
    return Decision(
        reason=withheld or found.reason or _first(reasons) or Reason.named,
        items=found.items or [DONT_KNOW],
        responder=found.responder,
        source=found.source,
        score=found.score,
        recipient=found.recipient,
        privately=observing and found.for_moderator,
        quoted=found.quoted,
        question_id=found.question_id,
        exchange=found.exchange,
        unasked_offer=unasked_offer,
    )


def reason_to_withhold(verdict: Verdict, now: Situation) -> Reason | None:
    """Why an answer is only recorded, for an operator who is trying the bot out."""
    if not verdict.actionable:
        return Reason.unsure
    if now.mode == "named" and verdict.basis == "inferred" and not now.invited:
        return Reason.named_only
    return None


def is_owed_a_reply(post: Post, verdict: Verdict, now: Situation) -> bool:
    """A call is, even if the bot finds nothing. Any other line may yet end in silence."""
    is_call = verdict.basis != "inferred" and not post.is_command
    return is_call and verdict.actionable and now.mode != "observe"


def with_threshold(verdict: Verdict, threshold: float | None) -> Verdict:
    """Applies a channel's own threshold, if it has one."""
    if verdict.basis == "inferred" and threshold is not None:
        return replace(verdict, actionable=verdict.confidence >= threshold)
    return verdict


def _first(reasons: Mapping[Reason, object]) -> Reason | None:
    return next((reason for reason, applies in reasons.items() if applies), None)
