"""Live verdicts. Each channel's window is in the tracker, and is refilled from the store."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from rarm.model import Tracker
from rarm.model.features.mentions import holds_name

from ..health import StageHealth
from ..store.history import History
from ..values import ME, Channel, Judgement, Post
from .cast import Cast
from .followed import Followed

logger = logging.getLogger(__name__)

JUDGED_AT_ONCE = 256
WINDOW = 160  # twice what a verdict looks at, as those lines' own verdicts feed into it
MAX_WINDOWS = 500
MAX_PEOPLE = 2000


class Judge:
    def __init__(
        self, tracker: Tracker, history: History, my_name: Callable[[Channel], str]
    ) -> None:
        self.tracker, self._history, self.my_name = tracker, history, my_name
        self._casts: Followed[Cast] = Followed(tracker, MAX_WINDOWS)
        self._thread = ThreadPoolExecutor(1, "models")
        self.health = StageHealth()

    def may_call_the_bot(self, post: Post) -> bool:
        """Any other line that is off the record goes no further."""
        if post.aside or post.called_person:
            return post.aside or post.called_person == ME
        return holds_name(post.text, self.my_name(post.channel))

    async def judge(self, posts: Sequence[Post]) -> list[Judgement | None]:
        """Where the models fail or cannot keep up, only calls and commands get a judgement."""
        chat = _calmest(
            [post for post in posts if not post.aside and (post.id or not post.called_person)]
        )
        judged = await asyncio.wrap_future(self._thread.submit(self._judge, chat))
        if chat:
            self.health.note(succeeded=bool(judged))
        return [judged.get(post) or self._by_name(post) for post in posts]

    def _by_name(self, post: Post) -> Judgement | None:
        """A call is explicit, and a command is for the bot."""
        if post.aside and post.person != ME:
            person, name, conversation = ME, self.my_name(post.channel), post.id
        elif post.called_person:
            person, name = post.called_person, post.called_name or ""
            conversation = post.quoted if post.aside else None
        else:
            return None
        return Judgement(
            addressee=name,
            addressee_person=person,
            basis="explicit",
            confidence=1.0,
            actionable=True,
            reply_to=post.quoted,
            conversation=conversation,
        )

    def _judge(self, posts: Sequence[Post]) -> dict[Post, Judgement]:
        """Where the models fail on a message, only that one goes without."""
        try:
            apart = {post: self._alone(post) for post in posts if not post.id}
            apart |= {post: self._again(post) for post in posts if post.edited}
            return apart | self._observe([post for post in posts if post not in apart])
        except Exception:
            logger.exception("The models failed on message %s", posts[0].id)
            for post in posts:
                self._casts.pop(_key(post), None)
        singly = (self._judge([post]) for post in posts if len(posts) > 1)
        return {post: judged for one in singly for post, judged in one.items()}

    def _alone(self, post: Post) -> Judgement:
        """A line that is off the record enters no window."""
        cast = Cast(self.my_name(post.channel))
        [verdict] = self.tracker.observe_all("off the record", [cast.message(post)])
        self.tracker.forget("off the record")
        return cast.judgement(verdict)

    def _again(self, post: Post) -> Judgement:
        """An edited line is judged after the lines that came before it, as it was at first."""
        self._casts.pop(_key(post), None)
        judgement = self._observe([post])[post]
        self._casts.pop(_key(post), None)
        return judgement

    def _observe(self, posts: Sequence[Post]) -> dict[Post, Judgement]:
        groups, casts, messages = defaultdict(list), {}, {}
        for post in posts:
            groups[_key(post)].append(post)
        for key, own in groups.items():
            casts[key], earlier = self._window(key, own[0])
            messages[key] = list(map(casts[key].message, [*earlier, *own]))
        verdicts, judged = self.tracker.observe_channels(messages), dict[Post, Judgement]()
        for key, own in groups.items():
            judged |= zip(own, map(casts[key].judgement, verdicts[key][-len(own) :]), strict=True)
            if len(casts[key].people) > MAX_PEOPLE:
                del self._casts[key]
        return judged

    def _window(self, key: str, post: Post) -> tuple[Cast, list[Post]]:
        """The cast, and the earlier posts if the tracker must read them again."""
        now = self.my_name(post.channel), post.channel.erasures
        if (cast := self._casts.get(key)) and (cast.my_name, cast.erasures) == now:
            return cast, []
        self.tracker.forget(key)
        self._casts[key] = cast = Cast(*now)
        return cast, [record.post for record in self._history.window(post, WINDOW)]


def _key(post: Post) -> str:
    """A thread has a window of its own, and so has what was said in private."""
    return f"{post.channel.id} {post.channel.private} {post.thread or ''}"


def _calmest(posts: list[Post]) -> list[Post]:
    """In a flood, the busiest channels skip the models."""
    if len(posts) <= JUDGED_AT_ONCE:
        return posts
    logger.warning("Flood: %d messages go unjudged", len(posts) - JUDGED_AT_ONCE)
    load = Counter(post.channel.id for post in posts)
    kept = set(
        sorted(posts, key=lambda post: (load[post.channel.id], -(post.id or 0)))[:JUDGED_AT_ONCE]
    )
    return [post for post in posts if post in kept]
