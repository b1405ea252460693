"""Puts a post to its channel's responders, with what they may see of the conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from rarm.model.features.calls import without_call
from rarm.model.features.mentions import without_name

from ..config import FAQ
from ..config.current import CurrentConfig
from ..policy.gate import Found
from ..store import Record, Store
from ..values import ME, Judgement, Post
from . import Question, Turn
from .chain import Chain

MAX_TURNS = 12


@dataclass
class Responders:
    current: CurrentConfig
    store: Store
    chain: Chain  # SIGHUP replaces it

    def may_be_slow(self, post: Post) -> bool:
        """A line that is off the record goes to the FAQ alone."""
        return post.id is not None and bool(set(self.current.responders(post.channel)) - {FAQ})

    async def ask_faq(self, post: Post, judgement: Judgement) -> Found:
        names = [name for name in self.current.responders(post.channel) if name == FAQ]
        return await self.chain.ask(names, _question(post, judgement, []))

    async def ask_all(self, post: Post, judgement: Judgement) -> Found:
        exchange = self.store.history.exchange
        earlier = await self.store.run(exchange, post, judgement.conversation, MAX_TURNS)
        names = self.current.responders(post.channel)
        return await self.chain.ask(names, _question(post, judgement, earlier))


def _question(post: Post, judgement: Judgement, earlier: Sequence[Record]) -> Question:
    channel = post.channel
    return Question(
        network=channel.network,
        channel=None if channel.private else channel.title,
        speaker=post.speaker,
        text=_bare(post, judgement),
        inferred=judgement.basis == "inferred",
        conversation=[
            Turn(r.post.speaker, _bare(r.post, r.judgement), r.post.person == ME) for r in earlier
        ],
    )


def _bare(post: Post, judgement: Judgement | None) -> str:
    """Without the call, where that is to the bot or by it."""
    if ME in (post.person, post.called_person):
        return without_call(post.text, post.called_name or "")
    if judgement and (judgement.basis, judgement.addressee_person) == ("explicit", ME):
        return without_name(post.text, (judgement.addressee or "").partition(" ")[0])
    return post.text
