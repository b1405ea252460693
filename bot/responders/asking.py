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
from ..networks.irc.services import NICKS as SERVICE_NICKS
from ..policy.gate import Found
from ..store import Store
from ..store.quoting import Quoting
from ..values import ME, Channel, Post, Recipient
from . import Question, Turn
from .chain import Chain, Outcome
from .phrases import TELL

MAX_TURNS = 12


@dataclass
class Responders:
    current: CurrentConfig
    store: Store
    audience: Callable[[Channel], Audience]
    chain: Chain  # SIGHUP replaces it

    def may_be_slow(self, post: Post) -> bool:
        """A line that is off the record goes to the FAQ alone."""
        return post.id is not None and bool(set(self.current.responders(post.channel)) - {FAQ})

    async def ask(self, post: Post, verdict: Verdict, only_faq: bool) -> Found:
        channel = post.channel
        store = self.store
        names = [name for name in self.current.responders(channel) if name == FAQ or not only_faq]
        audience = self.audience(channel)
        quoting = Quoting(store.history, audience)
        exchange = await store.run(store.history.exchange, post, verdict.conversation, MAX_TURNS)
        earlier = await store.run(quoting.allowed, exchange)
        question = Question(
            network=channel.network,
            channel=None if channel.private else channel.title,
            speaker=post.speaker,
            text=_bare(post, verdict),
            inferred=verdict.basis == "inferred",
            conversation=[
                Turn(r.post.speaker, _bare(r.post, r.verdict), r.post.person == ME) for r in earlier
            ],
        )
        recipient = None
        if told := TELL.fullmatch(question.text):
            recipient = await self._find(told[1], post, audience)
            own = question.conversation if recipient.person == post.person else ()
            question = replace(question, text=told[2], conversation=own)
        lessons = await store.run(store.lessons.of, channel)
        outcome = await self.chain.ask(names, question, self.current.sources(channel), lessons)
        found = _found(outcome.on_a_topic() if recipient else outcome, recipient)
        may_repeat = outcome.responder not in (None, FAQ)
        return replace(found, quoted=quoting.quoted) if may_repeat else found

    async def _find(self, name: str, post: Post, audience: Audience) -> Recipient:
        """The asker, unless it is a person who is there. A bot would take it for an order."""
        asker = Recipient(post.person, post.speaker)
        if name.casefold() in ("me", "us") or SERVICE_NICKS.fullmatch(name):
            return asker
        history = self.store.history
        person = await self.store.run(history.person_called, name, post, audience.members)
        if not person or person == ME:
            return asker
        is_relayed = "@" in person[1:]
        if person not in audience.members and not is_relayed:
            return asker
        last = await self.store.run(history.last_by, person, post)
        if person in audience.bots or (last and last.post.automated):
            return asker
        return Recipient(person, audience.members.get(person, name))


def _found(outcome: Outcome, recipient: Recipient | None) -> Found:
    """A guess is only for whoever asked."""
    return Found(
        items=outcome.said.splitlines(),
        responder=outcome.responder,
        source=outcome.source,
        score=outcome.score,
        recipient=recipient if outcome.sure else None,
        guess=bool(outcome.text) and not outcome.sure,
        thanked=outcome.thanked,
        failed=outcome.failed,
    )


def _bare(post: Post, verdict: Verdict | None) -> str:
    """Without the call, where that is to the bot or by it."""
    if post.person == ME:
        return without_call(as_written(post.text), post.called_name or "")
    if post.called_person == ME:
        return without_call(post.text, post.called_name or "")
    if verdict and (verdict.basis, verdict.addressee_person) == ("explicit", ME):
        return without_name(post.text, (verdict.addressee or "").partition(" ")[0])
    return post.text
