"""Two rules that a model has to beat. Each guesses the addressee of a log's lines."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from rarm.chat.logs.labels import LabelledLog
from rarm.chat.message import Message

from .figures import Outcome

REACH = 50
FOLLOW_UP = timedelta(minutes=5)

Rule = Callable[[LabelledLog, Message, list[Message]], str | None]


def preceding(_: LabelledLog, message: Message, latest_first: list[Message]) -> str | None:
    """The last other person who spoke."""
    speakers = (earlier.speaker.lower() for earlier in latest_first)
    return next((speaker for speaker in speakers if speaker != message.speaker.lower()), None)


def follow_up(log: LabelledLog, message: Message, latest_first: list[Message]) -> str | None:
    """Whoever the speaker last named, or was named by, within five minutes."""
    me = message.speaker.lower()
    for earlier in latest_first:
        if message.time - earlier.time > FOLLOW_UP:
            return None
        if names := log.named[earlier.line]:
            speaker = earlier.speaker.lower()
            named = log.leads.get(earlier.line, names[-1])
            if me in (speaker, named):
                return named if me == speaker else speaker
    return None


def apply(rule: Rule, log: LabelledLog, lines: Sequence[Message]) -> list[Outcome]:
    rows = {message.line: row for row, message in enumerate(log.messages)}
    results = []
    for message in lines:
        row = rows[message.line]
        guess = rule(log, message, log.messages[max(0, row - REACH) : row][::-1])
        results.append(Outcome.of(log.addressees[message.line], guess, bool(guess), 1.0))
    return results
