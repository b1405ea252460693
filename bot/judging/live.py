"""Live verdicts. Each channel's window is in the tracker, and is refilled from the store."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from rarm.chat.mentions import holds_name
from rarm.chat.message import Message, Verdict, addressee_names
from rarm.model import Tracker

from ..health import StageHealth
from ..retry import run_with_retries
from ..store.history import History
from ..values import ME, Channel, Post
from .followed import Followed

logger = logging.getLogger(__name__)

JUDGED_AT_ONCE = 256
WINDOW = 160  # twice what a verdict looks at, as those lines' own verdicts feed into it
MAX_WINDOWS = 500


class Judge:
    def __init__(
        self, tracker: Tracker, history: History, my_name: Callable[[Channel], str]
    ) -> None:
        self.tracker = tracker
        self.my_name = my_name
        self.health = StageHealth()
        self._history = history
        # The bot's name and the channel's count of erasures when each window was filled.
        self._windows: Followed[tuple[str, int]] = Followed(tracker, MAX_WINDOWS)
        self._thread = ThreadPoolExecutor(1, "models")

    def may_call_the_bot(self, post: Post) -> bool:
        """Any other line that is off the record goes no further."""
        if post.is_command or post.called_person:
            return post.is_command or post.called_person == ME
        return holds_name(post.text, self.my_name(post.channel))

    async def judge(self, posts: Sequence[Post]) -> list[Verdict | None]:
        """Where the models fail or cannot keep up, only calls and commands get a verdict."""
        verdicts: dict[Post, Verdict] = {}

        async def run_models(batch: Sequence[Post]) -> None:
            verdicts.update(await asyncio.wrap_future(self._thread.submit(self._judge, batch)))

        chat = [post for post in posts if _needs_models(post)]
        async for post, error in run_with_retries(run_models, _shed_load(chat)):
            logger.error("The models failed on message %s", post.id, exc_info=error)
        if chat:
            self.health.note(succeeded=bool(verdicts))
        return [verdicts.get(post) or self._without_models(post) for post in posts]

    def message(self, post: Post) -> Message:
        """The bot goes by its present name alone, as a former one may now be someone else's."""
        bot = self.my_name(post.channel)
        called = post.called_person and (post.called_name or post.called_person)
        return Message(
            line=post.id or 0,
            time=post.time,
            speaker=bot if post.person == ME else post.speaker,
            person=post.person,
            text=post.text,
            addressee=bot if post.called_person == ME else called,
            addressee_person=post.called_person,
            also_called=tuple(other for other in post.also_called if other.person != ME),
            reply_to=post.quoted,
            bot=bot,
            bot_person=ME,
        )

    def _without_models(self, post: Post) -> Verdict | None:
        """A call is explicit, and a command is for the bot."""
        if post.is_command and post.person != ME:
            person = ME
            name = self.my_name(post.channel)
            conversation = post.id
        elif post.called_person:
            person = post.called_person
            name = post.called_name or ""
            conversation = post.quoted if post.is_command else None
        else:
            return None
        return Verdict(
            line=post.id or 0,
            time=post.time,
            speaker=post.speaker,
            text=post.text,
            addressee=name,
            addressees=addressee_names(name, post.also_called),
            addressee_person=person,
            also_called=post.also_called,
            basis="explicit",
            confidence=1.0,
            actionable=True,
            reply_to=post.quoted,
            conversation=conversation,
        )

    def _judge(self, posts: Sequence[Post]) -> dict[Post, Verdict]:
        try:
            verdicts = {post: self._off_record(post) for post in posts if post.off_record}
            verdicts |= {post: self._edited(post) for post in posts if post.edited}
            return verdicts | self._observe([post for post in posts if post not in verdicts])
        except Exception as error:
            for post in posts:
                self._windows.pop(_key(post), None)
            raise RuntimeError("no verdict") from error  # a RarmError would stop the bot

    def _off_record(self, post: Post) -> Verdict:
        """It is judged alone, and enters no window."""
        [verdict] = self.tracker.observe_all("off the record", [self.message(post)])
        self.tracker.forget("off the record")
        return verdict

    def _edited(self, post: Post) -> Verdict:
        """It is judged after the lines that came before it, as it was at first."""
        self._windows.pop(_key(post), None)
        verdict = self._observe([post])[post]
        self._windows.pop(_key(post), None)
        return verdict

    def _observe(self, posts: Sequence[Post]) -> dict[Post, Verdict]:
        by_window = defaultdict(list)
        for post in posts:
            by_window[_key(post)].append(post)
        messages = {}
        for key, new in by_window.items():
            earlier = self._refill(key, new[0])
            messages[key] = [self.message(post) for post in earlier + new]
        observed = self.tracker.observe_channels(messages)
        verdicts: dict[Post, Verdict] = {}
        for key, new in by_window.items():
            verdicts.update(zip(new, observed[key][-len(new) :], strict=True))
        return verdicts

    def _refill(self, key: str, post: Post) -> list[Post]:
        """The earlier posts that the tracker must read first, if its window is outdated."""
        state = self.my_name(post.channel), post.channel.erasures
        if self._windows.get(key) == state:
            return []
        self.tracker.forget(key)
        self._windows[key] = state
        return [record.post for record in self._history.window(post, WINDOW)]


def _key(post: Post) -> str:
    """A thread has a window of its own, and so has what was said in private."""
    return f"{post.channel.id} {post.channel.private} {post.thread or ''}"


def _needs_models(post: Post) -> bool:
    """A call needs them only to enter the window, which no line off the record does."""
    return not post.is_command and not (post.off_record and post.called_person)


def _shed_load(posts: list[Post]) -> list[Post]:
    """In a flood, the busiest channels skip the models."""
    if len(posts) <= JUDGED_AT_ONCE:
        return posts
    logger.warning("Flood: %d messages go unjudged", len(posts) - JUDGED_AT_ONCE)
    load = Counter(post.channel.id for post in posts)
    ranked = sorted(posts, key=lambda post: (load[post.channel.id], -(post.id or 0)))
    kept = set(ranked[:JUDGED_AT_ONCE])
    return [post for post in posts if post in kept]
