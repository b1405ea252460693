"""Finds who is still waiting: a conversation that asks something, in which nobody else spoke."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rarm.chat.names import TOKEN

from ..policy.gate import DONT_KNOW
from ..policy.reasons import SPOKEN, Reason
from ..values import ME
from .transcript import Item, Said

HORIZON = 1000  # lines; an answer that comes later than this is not seen
SURE_OPENER = 0.98  # for a line with no question mark
WORDS = 8
WORDS_IF_CLEAR = 4
QUESTION_MARK = re.compile("[?\uff1f\u061f]")
ASKING = re.compile(
    r"\b(?:how|what|why|where|which|(?:any|some)(?:one|body)|help|is there|can i|problem|trying)\b",
    re.IGNORECASE,
)
ANSWERED = {reason.name for reason in SPOKEN - {Reason.unknown, Reason.gave_up}}


@dataclass
class _Conversation:
    lines: list[Said] = field(default_factory=list)  # of whoever opened it
    answered: bool = False
    rejected: list[Said] = field(default_factory=list)  # the bot's answers to them would not do

    def add(self, said: Said) -> None:
        if said.rejected:
            self.rejected.append(said)
        elif not said.from_bot:
            self.rejected = [asked for asked in self.rejected if asked.person != said.to]
        if not self.lines or said.person == self.lines[0].person:
            self.lines.append(said)
            self.answered |= said.row.get("decision") in ANSWERED
        elif not (said.from_bot and said.row["text"].endswith(DONT_KNOW)):
            self.answered = True

    def open_question(self) -> Said | None:
        own = [said for said in self.lines if not (said.automated or said.from_bot)]
        if self.answered or not own or own[0].to not in (None, ME):
            return None
        text = " ".join(said.row["text"] for said in own)
        opener = own[0].row
        words = _words(text)
        asking = ASKING.search(text)
        if QUESTION_MARK.search(text):
            asks = words >= (WORDS_IF_CLEAR if asking else WORDS)
        else:
            opens = opener["basis"] == "room" and opener["confidence"] > SURE_OPENER
            asks = bool(asking) and opens and words >= WORDS
        return max(own, key=_rank) if asks else None


def with_unanswered(items: Iterable[Item]) -> Iterator[Item]:
    """The same stream, with each row's `unanswered` set. It runs HORIZON lines ahead."""
    waiting: deque[Item] = deque()
    conversations: dict[int, _Conversation] = {}  # by the lines that wait

    def release() -> Item:
        item = waiting.popleft()
        if isinstance(item, Said) and item.row["line"] in conversations:
            conversation = conversations.pop(item.row["line"])
            if conversation.lines[0] is item and (question := conversation.open_question()):
                question.row["unanswered"] = True
            if any(said is item for said in conversation.rejected):
                item.row["unanswered"] = True
        return item

    for item in items:
        waiting.append(item)
        if isinstance(item, Said):
            item.row["unanswered"] = False
            if not item.is_command:
                conversation = _conversation_of(item, conversations)
                conversation.add(item)
                conversations[item.row["line"]] = conversation
        if len(waiting) > HORIZON:
            yield release()
    while waiting:
        yield release()


def _conversation_of(said: Said, known: dict[int, _Conversation]) -> _Conversation:
    if (earlier := said.row["reply_to"]) is None:
        return _Conversation()
    return known.get(earlier) or _Conversation(answered=True)  # its start is out of sight


def _words(text: str) -> int:
    """A script without spaces has a token for each character."""
    return len(text.split()) if text.isascii() else len(TOKEN.findall(text))


def _rank(said: Said) -> tuple[bool, int]:
    return bool(QUESTION_MARK.search(said.row["text"])), len(said.row["text"])
