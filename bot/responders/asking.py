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
from . import Question, Turn, wording
from .chain import Chain, Outcome
from .phrases import TELL
from .referrals import Referrals

MAX_TURNS = 12
NO_QUESTION = "I can't tell which question you mean."


@dataclass
class Responders:
    current: CurrentConfig
    store: Store
    audience: Callable[[Channel], Audience]
    chain: Chain  # SIGHUP replaces it

    def may_be_slow(self, post: Post) -> bool:
        """A line that is off the record goes to the FAQ alone."""
        return post.id is not None and bool(set(self.current.responders(post.channel)) - {FAQ})

    async def ask(
        self, post: Post, verdict: Verdict, only_faq: bool, topic: str | None = None
    ) -> Found:
        """`topic` is the title of the answer that its author has just had."""
        store = self.store
        text = bare(post, verdict)
        referrals = self._referrals(post)
        inferred = verdict.basis == "inferred"
        referred = None if inferred else await store.run(referrals.question, text)
        if referred is not None:
            return await self._for_its_asker(referred, referrals, only_faq)
        quoting = Quoting(store.history, referrals.audience)
        exchange = await store.run(store.history.exchange, post, verdict.conversation, MAX_TURNS)
        earlier = await store.run(quoting.allowed, exchange)
        turns = [
            Turn(r.post.speaker, bare(r.post, r.verdict), r.post.person == ME) for r in earlier
        ]
        question = replace(_question(post, text), inferred=inferred, conversation=turns)
        if told := TELL.fullmatch(text):
            recipient = await store.run(referrals.named, told[1])
            own = turns if recipient.person == post.person else ()
            question = replace(question, text=told[2], conversation=own)
            outcome = (await self._put(post, question, only_faq)).on_a_topic()
            found = replace(
                _found(outcome, post, post), recipient=recipient if outcome.sure else None
            )
        else:
            found = _found(await self._put(post, question, only_faq, topic), post, post)
        return found if found.responder in (None, FAQ) else replace(found, quoted=quoting.quoted)

    async def entry_named(self, name: str, channel: Channel) -> Topic | None:
        if FAQ not in self.current.responders(channel):
            return None
        lessons = await self.store.run(self.store.lessons.of, channel)
        return self.chain.library.entry_named(name, self.current.sources(channel), lessons)

    async def factoid(self, post: Post, name: str, nick: str | None) -> Found:
        """`!name`, or `!name | nick`."""
        entry = await self.entry_named(name, post.channel)
        if not entry:
            return Found(silence=Reason.other_command)
        referrals = self._referrals(post)
        recipient = None
        if post.called_person and post.called_person != ME and not nick:  # a protocol reply
            name = post.called_name or ""
            recipient = await self.store.run(referrals.recipient, post.called_person, name)
        elif nick:
            recipient = await self.store.run(referrals.named, nick)
        question = post
        if recipient and recipient.person != post.person:
            asked = await self.store.run(referrals.asked_by, recipient.person)
            question = asked[0].post if asked else post
        return Found(
            items=wording.answer(entry.title, entry.text, entry.link).splitlines(),
            responder=FAQ,
            source=entry.source,
            recipient=recipient,
            reason=Reason.factoid,
            question_id=None if question is post else question.id,
            exchange=Exchange(question=replace(question, text=""), given=entry, given_to=post.id),
        )

    async def _for_its_asker(
        self, referred: list[Record], referrals: Referrals, only_faq: bool
    ) -> Found:
        """They get an answer or an offer. Only the helper hears that there is none."""
        if not referred:
            return Found([NO_QUESTION], reason=Reason.unknown)
        post = referrals.post
        asked = referred[0].post
        text = without_call(asked.text, asked.called_name) if asked.called_name else asked.text
        outcome = await self._put(post, _question(asked, text), only_faq)
        if not await self.store.run(self.store.may_answer, asked):
            return Found([NO_QUESTION], reason=Reason.unknown)
        recipient = await self.store.run(referrals.recipient, asked.person, asked.speaker)
        return replace(
            _found(outcome, post, asked),
            recipient=recipient if outcome.text else None,
            question_id=asked.id,
            quoted=[asked],
        )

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
    """Without the call, where that is to the bot or by it."""
    if post.person == ME:
        return without_call(as_written(post.text), post.called_name or "")
    if post.called_person == ME:
        return without_call(post.text, post.called_name or "")
    if verdict and (verdict.basis, verdict.addressee_person) == ("explicit", ME):
        return without_name(post.text, (verdict.addressee or "").partition(" ")[0])
    return post.text


def _question(post: Post, text: str) -> Question:
    channel = None if post.channel.private else post.channel.title
    return Question(network=post.channel.network, channel=channel, speaker=post.speaker, text=text)


def _found(outcome: Outcome, post: Post, asked: Post) -> Found:
    """For `post`, which is the line `asked` or points to it."""
    exchange = Exchange(
        question=replace(asked, text=""),
        given=outcome.given,
        given_to=post.id,
        choices=outcome.choices or outcome.runners_up,
        numbered=bool(outcome.choices),
    )
    return Found(
        items=outcome.said.splitlines(),
        responder=outcome.responder,
        source=outcome.source,
        score=outcome.score,
        reason=Reason.guessed if outcome.choices else None,
        silence=outcome.silence,
        failed=outcome.failed,
        exchange=exchange if outcome.text else None,
    )
