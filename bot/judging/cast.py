"""Translates between the bot's people and the tracker's names."""

from itertools import count

from rarm.model import Message, Verdict

from ..values import ME, Judgement, Post


class Cast:
    """Gives each person one name for the tracker, though real names change and collide."""

    def __init__(self, my_name: str, erasures: int = 0) -> None:
        self.my_name, self.erasures = my_name, erasures  # if either changes, it is outdated
        self.handles: dict[str, str] = {}
        self.people: dict[str, tuple[str, str]] = {}  # id and latest name
        self._handle(ME, my_name)

    def message(self, post: Post) -> Message:
        called = post.called_person and self._handle(post.called_person, post.called_name or "")
        return Message(
            line=post.id or 0,
            time=post.time,
            speaker=self._handle(post.person, post.speaker),
            text=post.text,
            addressee=called,
            reply_to=post.quoted,
            bot=self.handles[ME],
        )

    def judgement(self, verdict: Verdict) -> Judgement:
        person, name = self.people[verdict.addressee] if verdict.addressee else (None, None)
        return Judgement(
            addressee=name,
            addressee_person=person,
            basis=verdict.basis,
            confidence=verdict.confidence,
            actionable=verdict.actionable,
            reply_to=verdict.reply_to,
            conversation=verdict.conversation,
        )

    def _handle(self, person: str, name: str) -> str:
        if person not in self.handles:
            candidates = ((name + "_" * extra).casefold() for extra in count())
            self.handles[person] = next(h for h in candidates if h and h not in self.people)
        self.people[self.handles[person]] = person, name
        return self.handles[person]
