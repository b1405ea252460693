"""Handles `!name`, and replies to the bot's last answer or offer. The responders get the rest."""

import re
from dataclasses import dataclass, replace

from rarm.chat.mentions import without_name
from rarm.chat.message import Basis, Verdict

from ..config import FAQ
from ..policy.exchanges import Exchange, Exchanges, Open, Topic
from ..policy.gate import GIVE_UP, Found
from ..policy.reasons import Reason
from ..store import Store
from ..values import ME, Post
from . import replies, wording
from .asking import Responders, bare
from .replies import Reply

FACTOID = re.compile(r"(?P<name>\w[\w.+#-]{0,60})(?: *+\| *+(?P<nick>\S.{0,100}))?\s*+")
NO_MORE = "That is all I have on it."


@dataclass(frozen=True)
class Dialogue:
    store: Store
    exchanges: Exchanges
    responders: Responders

    async def recognise(self, post: Post, verdict: Verdict, bot: str) -> tuple[Verdict, bool]:
        """Overrules the models where a line is plainly for the bot.

        The flag is set if it replies to an open offer or names an entry, and so needs no call.
        """
        if post.is_command or post.person == ME or post.history:
            return verdict, False
        factoid = self.factoid(post.text)
        if factoid and await self.responders.entry_named(factoid["name"], post.channel):
            return _for_the_bot(verdict, bot, "explicit"), True
        standing = None if post.called_person else self.exchanges.of(post)
        if not standing or not _is_reply(without_name(post.text, bot), verdict, standing):
            return verdict, False
        if not await self._open_exchange(post):
            return verdict, False
        is_call = (verdict.basis, verdict.addressee_person) == ("explicit", ME)
        revised = _for_the_bot(verdict, bot, "explicit" if is_call else "inferred")
        linked = replace(revised, reply_to=standing.line, conversation=standing.conversation)
        return linked, standing.exchange.offers

    async def answer(self, post: Post, verdict: Verdict, only_faq: bool) -> Found:
        text = bare(post, verdict)
        if factoid := self.factoid(text):
            return await self.responders.factoid(post, factoid["name"], factoid["nick"])
        standing = await self._open_exchange(post)
        if not standing:
            return await self.responders.ask(post, verdict, only_faq)
        exchange = standing.exchange
        reply = without_name(text, verdict.addressee or "")
        if verdict.actionable and (found := await self._follow(post, reply, exchange)):
            return replace(found, question_id=exchange.question.id, asked_for=True)
        topic = exchange.given.title if exchange.given else None
        found = await self.responders.ask(post, verdict, only_faq, topic)
        return replace(found, asked_for=bool(replies.corrected(text)))

    async def _follow(self, post: Post, text: str, exchange: Exchange) -> Found | None:
        """None if the line is no reply to what the bot said last."""
        reply = replies.read(text)
        if choice := _picked(text, exchange):
            await self._mark(exchange.question.id, rejected=False)
            picked = replace(
                exchange, given=choice, given_to=post.id, tried=[*exchange.tried, choice]
            )
            return _saying(choice, picked, Reason.picked)
        if reply is Reply.wrong:
            return await self._turned_down(post, exchange)
        if reply is Reply.none or (reply is Reply.no and exchange.offers):
            return await self._turned_down(post, replace(exchange, choices=()))
        if reply is Reply.more and exchange.given and exchange.given.title:
            return _more(exchange.given, exchange)
        count = len(exchange.choices)
        if exchange.offers and (reply is Reply.yes or replies.number(text, count) is not None):
            which = "Say yes or no." if count == 1 else f"Say a number from 1 to {count}."
            return Found([which], FAQ, reason=Reason.guessed, exchange=exchange)
        return None

    async def _turned_down(self, post: Post, exchange: Exchange) -> Found:
        if exchange.question.person == post.person:
            await self._mark(exchange.question.id, rejected=True)
        others = []
        if exchange.given:
            await self._mark(exchange.given_to, wrong=True)
            others = [choice for choice in exchange.choices if choice not in exchange.tried]
        if not others:
            return Found([GIVE_UP], reason=Reason.gave_up)
        offer = wording.offer(others)
        offered = Exchange(question=exchange.question, choices=others, numbered=True)
        return Found([offer], FAQ, others[0].source, reason=Reason.guessed, exchange=offered)

    async def _open_exchange(self, post: Post) -> Open | None:
        """An exchange ends when its question is erased or edited."""
        standing = self.exchanges.of(post)
        if not standing:
            return None
        is_kept = await self.store.run(self.store.may_answer, standing.exchange.question)
        return standing if is_kept else None

    async def _mark(self, line: int | None, **flags: bool) -> None:
        await self.store.run(self.store.history.mark, line, **flags)

    def factoid(self, text: str) -> re.Match[str] | None:
        """`!name`, or `!name | nick`."""
        prefix = self.responders.current.config.bot.prefix
        return FACTOID.fullmatch(text, len(prefix)) if text.startswith(prefix) else None


def _for_the_bot(verdict: Verdict, bot: str, basis: Basis) -> Verdict:
    return replace(
        verdict,
        addressee=bot,
        addressee_person=ME,
        addressees=[bot],
        also_called=(),
        basis=basis,
        confidence=1.0,
        actionable=True,
        doubtful=False,
    )


def _is_reply(text: str, verdict: Verdict, standing: Open) -> bool:
    """Whether a line plainly replies to the bot.

    "Yes" or "that's wrong" could be for anyone, so those must come straight after the bot's words.
    """
    exchange = standing.exchange
    reply = replies.read(text)
    if exchange.offers and (reply is Reply.none or (not reply and _picked(text, exchange))):
        return True
    if not standing.fresh:
        return False
    if exchange.offers:
        agrees = reply is Reply.yes and len(exchange.choices) == 1
        return agrees or reply in (Reply.no, Reply.wrong) or bool(replies.corrected(text))
    if verdict.actionable and verdict.addressee_person != ME:
        return False
    return reply in (Reply.wrong, Reply.more) or bool(replies.corrected(text))


def _picked(text: str, exchange: Exchange) -> Topic | None:
    """The choice that a line picks. Once one has been given, only a number picks another."""
    if not exchange.numbered:
        return None
    choices = exchange.choices
    place = replies.number(text, len(choices))
    if place is None and exchange.offers:
        if reply := replies.read(text):
            place = 1 if reply is Reply.yes and len(choices) == 1 else None
        else:
            place = replies.titled(text, [choice.title for choice in choices])
    if not place or place > len(choices):
        return None
    choice = choices[place - 1]
    return None if exchange.given and exchange.given.text == choice.text else choice


def _more(given: Topic, exchange: Exchange) -> Found:
    """The next passage of the answer's section."""
    if not given.rest:
        return _saying(Topic("", NO_MORE, given.source, given.link), exchange, Reason.continued)
    further = replace(exchange, given=replace(given, rest=given.rest[1:]))
    return _saying(Topic("", given.rest[0], given.source), further, Reason.continued)


def _saying(topic: Topic, exchange: Exchange, reason: Reason) -> Found:
    items = wording.answer(topic).splitlines()
    return Found(items, FAQ, topic.source, reason=reason, exchange=exchange)
