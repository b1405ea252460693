"""Finds the person or the question that a helper points the bot to. Each method blocks."""

import re
from dataclasses import dataclass
from datetime import timedelta

from rarm.chat.calls import NICK

from ..networks.audience import Audience
from ..networks.irc.services import NICKS as SERVICE_NICKS
from ..store import Record
from ..store.history import History
from ..store.quoting import Quoting
from ..values import ME, Post, Recipient
from . import phrases
from .knowledge.words import words

ABOVE = timedelta(minutes=10)
LINES_ABOVE = 5
WAITING = timedelta(hours=1)  # how old the question of someone who is named can be
FOR_SOMEONE = re.compile(
    rf"(?:please |(?:can|could|would) (?:you|u) )*(?:answer|help) @?(?P<name>{NICK})"
    r"(?:['\u2019]s question| out| with (?:this|that))?(?:,? please)?[ ?.!^]*",
    re.IGNORECASE,
)
# A line of only these words asks nothing of its own.
POINTING = frozenset(
    """can could would do you u please pls answer help know take see any idea ideas thoughts
    what about with for this that it one the question above here them him her""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Referrals:
    post: Post  # the helper's
    history: History
    audience: Audience

    def question(self, text: str) -> list[Record] | None:
        """The line that `text` points to. Empty if that is not found; None if it points nowhere."""
        named = FOR_SOMEONE.fullmatch(text)
        if named and (person := self._person(named["name"])):
            return self.asked_by(person)
        said = set(words(text))
        if not said <= POINTING:
            return None
        if self.post.quoted:
            quoted = self.history.quoted_by(self.post)
            if any(record.post.person != ME for record in quoted):
                return self._askable(quoted)
        if "^" in text or "above" in said or ("answer" in said and said & {"this", "that"}):
            above = self.history.in_thread(self.post, LINES_ABOVE)
            us = None, ME, self.post.person
            open_to_us = [record for record in above if record.post.called_person in us]
            return self._likeliest(open_to_us, ABOVE)
        return None

    def asked_by(self, person: str) -> list[Record]:
        """Their latest question, if they have one."""
        return self._likeliest(self.history.in_thread_by(person, self.post, LINES_ABOVE), WAITING)

    def named(self, name: str) -> Recipient:
        """More words can follow the name, and a display name can have several."""
        for form in name.strip(" :,"), name.split()[0].strip(":,"):
            if person := self._person(form) or self._person(form.lstrip("@")):
                return self.recipient(person, form)
        return self.recipient(None, name)

    def recipient_of_factoid(self, nick: str | None) -> Recipient | None:
        """The `nick` of `!name | nick`, or else whom the helper's line is a protocol reply to."""
        if nick:
            return self.named(nick)
        if self.post.called_person in (None, ME):
            return None
        return self.recipient(self.post.called_person, self.post.called_name or "")

    def recipient(self, person: str | None, name: str) -> Recipient:
        """That person if they are here, and else the helper. Never a bot, which might obey it."""
        helper = Recipient(self.post.person, self.post.speaker)
        if not person or person == helper.person or SERVICE_NICKS.fullmatch(name):
            return helper
        is_relayed = "@" in person[1:]
        if person not in self.audience.members and not is_relayed:
            return helper
        last = self.history.last_by(person, self.post)
        if person in self.audience.bots or (last and last.post.automated):
            return helper
        return Recipient(person, self.audience.members.get(person, name))

    def _person(self, name: str) -> str | None:
        if name.casefold() in ("me", "us"):
            return None
        person = self.history.person_called(name, self.post, self.audience.members)
        return None if person == ME else person

    def _likeliest(self, records: list[Record], within: timedelta) -> list[Record]:
        """The last line that asks or complains, or else the last that makes sense alone."""
        recent = [record for record in records if self.post.time - record.post.time < within]
        telling = list(filter(_stands_alone, self._askable(recent)))
        asking = [record for record in telling if _seeks_help(record.post.text)]
        return (asking or telling)[-1:]

    def _askable(self, records: list[Record]) -> list[Record]:
        by_people = [r for r in records if r.post.person != ME and not r.post.automated]
        return Quoting(self.history, self.audience).allowed(by_people)


def _stands_alone(record: Record) -> bool:
    refers_back = record.decision and record.decision.question_id
    return not refers_back and len(words(record.post.text)) > 2


def _seeks_help(text: str) -> bool:
    return phrases.asks(text) or bool(phrases.COMPLAINT.search(text))
