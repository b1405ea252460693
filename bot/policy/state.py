"""What the bot has done and been told so far, which makes the gate's situation."""

from dataclasses import replace
from datetime import datetime, timedelta

from cachetools import LRUCache

from rarm.chat.message import Verdict

from ..schema.settings import BotConfig
from ..values import ME, Post
from .exchanges import Exchanges
from .gate import Decision, Situation
from .mutes import Mutes
from .pacing import Pacing
from .reasons import RECOGNISED, Reason

UNANSWERED = {
    *(Reason.rate_limit, Reason.loop),
    *(Reason.no_answer, Reason.failed, Reason.remark, Reason.offer_ignored),
}
HELP_LASTS = timedelta(minutes=10)
MAX_HELPED = 5000


class PolicyState:
    def __init__(self, mutes: Mutes) -> None:
        self.mutes = mutes
        self.exchanges = Exchanges()
        self._pacing = Pacing()
        self._offered_unasked: LRUCache[tuple[int, str], bool] = LRUCache(MAX_HELPED)
        self._helped: LRUCache[tuple[int, str], datetime] = LRUCache(MAX_HELPED)  # and when

    def situation(self, post: Post, settings: BotConfig, now: datetime) -> Situation:
        situation = Situation(
            prefixed=post.text.startswith(settings.prefix),
            stale=(now - (post.edited or post.time)).total_seconds() > settings.stale_seconds,
            rate_limited=self._pacing.rate_limited(post, settings.answers_per_minute),
            looping=self._pacing.looping(post, settings.max_exchanges),
        )
        return self.refresh(situation, post, settings, now)

    def refresh(
        self, situation: Situation, post: Post, settings: BotConfig, now: datetime
    ) -> Situation:
        """With what holds the bot back now, which may have come while a responder worked."""
        helped = self._helped.get((post.channel.id, post.person))
        return replace(
            situation,
            mode=settings.mode,
            helped=helped is not None and post.time - helped < HELP_LASTS,
            offer_ignored=self._offered_unasked.get((post.channel.id, post.person), False),
            quiet=self.mutes.holds("quiet", post, now),
            ignored=self.mutes.holds("ignored", post, now),
            dismissed=self.mutes.holds("dismissed", post, now),
        )

    def begin_answer(self, post: Post) -> None:
        """The bot is about to look for an answer. A call ends a `!notyou`, or another's help."""
        if not post.is_command:
            self.mutes.lift("dismissed", post.channel.id, post.person)
            self._helped.pop((post.channel.id, post.person), None)

    def note_help_given(self, post: Post, verdict: Verdict | None) -> None:
        """Whoever speaks to someone is taken to be helping them."""
        to = verdict.addressee_person if verdict and verdict.confidence > 0.5 else None
        if to and ME not in (to, post.person) and not post.automated:
            self._helped[post.channel.id, to] = post.time

    def count_towards_limits(self, post: Post, decision: Decision) -> None:
        """An answer that is under way counts as given."""
        self.exchanges.hear(post)
        if decision.reason in (Reason.unsure, Reason.named_only):
            return
        answered = bool(decision.items) or decision.reason is Reason.unfinished
        if answered or decision.reason in UNANSWERED:
            self._pacing.note(post, answered)

    def note_reply(self, post: Post, verdict: Verdict, decision: Decision) -> None:
        """The bot is about to speak. Unless to a command, that replaces what it said before."""
        if post.is_command:
            return
        person = decision.recipient.person if decision.recipient else post.person
        self._offered_unasked[post.channel.id, person] = decision.unasked_offer
        if decision.question_id or decision.reason in RECOGNISED:
            self._pacing.excuse(post)
        self.exchanges.close(post, person)
        if decision.exchange:
            self.exchanges.open(post, person, decision.exchange, verdict.conversation)

    def note_unsent(self, post: Post, decision: Decision) -> None:
        """Nobody can pick from an offer that they never saw."""
        if decision.exchange:
            person = decision.recipient.person if decision.recipient else post.person
            self.exchanges.close(post, person)
