"""Puts a post to its channel's responders, with what they may see of the conversation."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rarm.chat.calls import without_call
from rarm.chat.mentions import without_name
from rarm.chat.message import Verdict

from ..config import FAQ
from ..config.current import CurrentConfig
from ..networks.audience import Audience
from ..networks.defusing import as_written
from ..policy.exchanges import Exchange, Topic
from ..policy.gate import Found
from ..policy.reasons import Reason
from ..store import Record, Store
from ..store.quoting import Quoting
from ..values import ME, Channel, Post
from . import Question, Turn
from .chain import Chain, Outcome
from .phrases import TELL
from .referrals import Referrals

MAX_TURNS = 12
NO_QUESTION = Found(["I can't tell which question you mean."], reason=Reason.unknown)


@dataclass
class Responders:
    current: CurrentConfig
    store: Store
    audience: Callable[[Channel], Audience]
    chain: Chain  # SIGHUP replaces it

    def may_be_slow(self, post: Post) -> bool:
        """Only the FAQ is quick, and a line that is off the record goes to no other responder."""
        return not post.off_record and self.current.asks_beyond_faq(post.channel)

    async def ask(
        self, post: Post, verdict: Verdict, only_faq: bool, topic: str | None = None
    ) -> Found:
        """`topic` is the title of the answer that its author has just had."""
        text = bare(post, verdict)
        referrals = self._referrals(post)
        inferred = verdict.basis == "inferred"
        referred = None if inferred else await self.store.run(referrals.question, text)
        if referred is not None:
            return await self._for_its_asker(referred, referrals, only_faq)
        quoting = Quoting(self.store.history, referrals.audience)
        turns = await self.store.run(_conversation, post, verdict, quoting)
        question = replace(_question(post, text), inferred=inferred, conversation=turns)
        if told := TELL.fullmatch(text):
            found = await self._tell(told[1], replace(question, text=told[2]), referrals, only_faq)
        else:
            found = _found(await self._put(post, question, only_faq, topic), post, post)
        return found if found.responder in (None, FAQ) else replace(found, quoted=quoting.quoted)

    async def entry_named(self, name: str, channel: Channel) -> Topic | None:
        if FAQ not in self.current.responders(channel):
            return None
        lessons = await self.store.run(self.store.lessons.of, channel)
        return self.chain.library.entry_named(name, self.current.sources(channel), lessons)

    async def factoid(self, post: Post, name: str, nick: str | None) -> Found:
        """Answers `!name`, or `!name | nick`."""
        entry = await self.entry_named(name, post.channel)
        if not entry:
            return Found(silence=Reason.other_command)
        referrals = self._referrals(post)
        recipient = await self.store.run(referrals.recipient_of_factoid, nick)
        asked = post
        if recipient and recipient.person != post.person:
            theirs = await self.store.run(referrals.asked_by, recipient.person)
            asked = theirs[0].post if theirs else post
        found = _found(Outcome(answer=entry, responder=FAQ, source=entry.source), post, asked)
        return replace(found, recipient=recipient, reason=Reason.factoid)

    async def _tell(
        self, name: str, question: Question, referrals: Referrals, only_faq: bool
    ) -> Found:
        """Answers `tell NAME about ...`. Only a sure answer goes to that person."""
        post = referrals.post
        recipient = await self.store.run(referrals.named, name)
        if recipient.person != post.person:
            question = replace(question, conversation=())
        outcome = (await self._put(post, question, only_faq)).on_a_topic()
        return replace(_found(outcome, post, post), recipient=recipient if outcome.answer else None)

    async def _for_its_asker(
        self, referred: list[Record], referrals: Referrals, only_faq: bool
    ) -> Found:
        """Answers the question that a helper points to. Only the helper hears of a failure."""
        if not referred:
            return NO_QUESTION
        post = referrals.post
        asked = referred[0].post
        text = without_call(asked.text, asked.called_name) if asked.called_name else asked.text
        outcome = await self._put(post, _question(asked, text), only_faq)
        if not await self.store.run(self.store.may_answer, asked):
            return NO_QUESTION
        recipient = await self.store.run(referrals.recipient, asked.person, asked.speaker)
        found = _found(outcome, post, asked)
        return replace(found, recipient=recipient if found.items else None, quoted=[asked])

    async def _put(
        self, post: Post, question: Question, only_faq: bool, topic: str | None = None
    ) -> Outcome:
        channel = post.channel
        names = [name for name in self.current.responders(channel) if name == FAQ or not only_faq]
        lessons = await self.store.run(self.store.lessons.of, channel)
        return await self.chain.ask(names, question, self.current.sources(channel), lessons, topic)

    def _referrals(self, post: Post) -> Referrals:
        return Referrals(post, self.store.history, self.audience(post.channel))


def bare(post: Post, verdict: Verdict | None) -> str:
    """The text without the name that calls the bot, or that the bot calls."""
    if post.person == ME:
        return without_call(as_written(post.text), post.called_name or "")
    if post.called_person == ME:
        return without_call(post.text, post.called_name or "")
    if verdict and (verdict.basis, verdict.addressee_person) == ("explicit", ME):
        return without_name(post.text, (verdict.addressee or "").partition(" ")[0])
    return post.text


def _conversation(post: Post, verdict: Verdict, quoting: Quoting) -> list[Turn]:
    exchange = quoting.history.exchange(post, verdict.conversation, MAX_TURNS)
    return [
        Turn(record.post.speaker, bare(record.post, record.verdict), record.post.person == ME)
        for record in quoting.allowed(exchange)
    ]


def _question(post: Post, text: str) -> Question:
    channel = None if post.channel.private else post.channel.title
    return Question(network=post.channel.network, channel=channel, speaker=post.speaker, text=text)


def _found(outcome: Outcome, post: Post, asked: Post) -> Found:
    """The reply to `post`, which is the question `asked` or points to it."""
    items = outcome.said.splitlines()
    exchange = Exchange(
        question=replace(asked, text=""),
        given=outcome.answer,
        given_to=post.id,
        choices=outcome.choices,
        numbered=bool(outcome.offered),
    )
    return Found(
        items=items,
        responder=outcome.responder,
        source=outcome.source,
        score=outcome.score,
        reason=Reason.guessed if outcome.offered else None,
        silence=outcome.silence,
        question_id=None if asked is post else asked.id,
        failed=outcome.failed,
        exchange=exchange if items else None,
    )
