"""What the bot has done and been told so far, which makes the gate's situation."""

from dataclasses import replace
from datetime import datetime

from ..schema.manners import BotConfig
from ..values import Post
from .gate import Decision, Situation
from .pacing import Pacing
from .reasons import Reason
from .restraints import Restraints

UNANSWERED = Reason.rate_limit, Reason.loop, Reason.no_answer, Reason.failed


class Conduct:
    def __init__(self, restraints: Restraints) -> None:
        self.restraints = restraints
        self._pacing = Pacing()

    def situation(self, post: Post, manners: BotConfig, now: datetime) -> Situation:
        situation = Situation(
            mode=manners.mode,
            prefixed=post.text.startswith(manners.prefix),
            stale=(now - post.time).total_seconds() > manners.stale_seconds,
            rate_limited=self._pacing.rate_limited(post, manners.answers_per_minute),
            looping=self._pacing.looping(post, manners.max_exchanges),
        )
        return self.restrained(situation, post, now)

    def restrained(self, situation: Situation, post: Post, now: datetime) -> Situation:
        """With the orders that stand now, some of which may have come while a responder worked."""
        return replace(
            situation,
            quiet=self.restraints.holds("quiet", post, now),
            ignored=self.restraints.holds("ignored", post, now),
            dismissed=self.restraints.holds("dismissed", post, now),
        )

    def take_up(self, post: Post) -> None:
        """The bot is about to look for an answer. A question ends an earlier `!notyou`."""
        if not post.aside:
            self.restraints.lift("dismissed", post.channel.id, post.person)

    def note(self, post: Post, decision: Decision) -> None:
        """Count a decision towards the limits. An answer that is under way counts as given."""
        answered = bool(decision.items) or decision.reason is Reason.unfinished
        if answered or decision.reason in UNANSWERED:
            self._pacing.note(post, answered)
