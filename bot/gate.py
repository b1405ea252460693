"""Whether the bot may answer a message, and if not, why."""

from dataclasses import dataclass
from enum import Enum

from .config.fields import Mode
from .network import ME
from .store.tables import Record


class Reason(Enum):
    """A decision. The store keeps its name, and `!why` shows its value."""

    private = "I answered: it was a private message"
    named = "I answered: it was addressed to me"
    inferred = "I answered: I took it to be for me"
    command = "I answered: it was a command"
    unknown = "it was addressed to me, but I knew no answer"
    no_answer = "I stayed silent: it seemed to be for me, but I had no good answer"
    unfinished = "I had not yet found an answer"
    observed = "I stayed silent: I only observe here"
    own = "I stayed silent: it was my own line"
    automated = "I stayed silent: it was a notice, or came from a bot"
    stale = "I stayed silent: it was old by the time I read it"
    unjudged = "I stayed silent: I was overloaded, or my model failed"
    failed = "I stayed silent: something failed while I looked for an answer"
    noise = "I stayed silent: it seemed unrelated to the conversation"
    for_room = "I stayed silent: it seemed to be for nobody in particular"
    for_other = "I stayed silent: it seemed to be for someone else"
    other_command = "I stayed silent: it looked like a command for another bot"
    unsure = "I stayed silent: it may have been for me, but I was not sure enough"
    named_only = "I stayed silent: here I answer only when I am named"
    dismissed = "I stayed silent: you had told me that I was not meant"
    quiet = "I stayed silent: a moderator asked me to be quiet"
    ignored = "I stayed silent: a moderator asked me to ignore you"
    rate_limit = "I stayed silent: you had had many answers within a minute"
    loop = "I stayed silent: our exchange looked like two bots in a loop"


MAY_ANSWER = Reason.private, Reason.named, Reason.inferred, Reason.command


@dataclass(frozen=True)
class Situation:
    """What the gate needs to know besides the message and its verdict."""

    mode: Mode = "inferred"
    prefixed: bool = False
    stale: bool = False
    quiet: bool = False
    ignored: bool = False
    dismissed: bool = False
    rate_limited: bool = False
    looping: bool = False


def gate(message: Record, now: Situation) -> Reason:
    """The first reason for silence that applies, or else the reason to answer."""
    command, inferred = message.aside, message.basis == "inferred"
    moderating = command and message.moderator
    silences = {
        Reason.own: message.person == ME,
        Reason.automated: message.automated,
        Reason.stale: message.history or now.stale,
        Reason.unjudged: message.basis is None,
        Reason.noise: message.basis == "noise",
        Reason.for_room: message.basis == "room",
        Reason.for_other: message.addressee_person != ME,
        Reason.other_command: inferred and now.prefixed,
        Reason.unsure: not message.actionable,
        Reason.named_only: inferred and now.mode == "named",
        Reason.dismissed: inferred and now.dismissed,
        Reason.quiet: now.quiet and not moderating,
        Reason.ignored: now.ignored and not moderating,
        Reason.rate_limit: now.rate_limited and not moderating,
        Reason.loop: now.looping and not command,
    }
    if silence := next((reason for reason, applies in silences.items() if applies), None):
        return silence
    if command:
        return Reason.command
    return (
        Reason.private if message.channel.private else Reason.inferred if inferred else Reason.named
    )
