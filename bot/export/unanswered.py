"""Finds who is still waiting: those whom nobody answered, and those whom the bot failed."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice

from rarm.chat.mentions import words_in
from rarm.chat.text import QUESTION_MARK

from ..policy.gate import DONT_KNOW
from ..policy.reasons import SPOKEN, Reason
from ..values import ME
from .questions import ASKING, SMALL_TALK, WITHDRAWAL, asks, count_words, repeats
from .transcript import Item, Said

HORIZON = 1000  # lines; an answer that comes later than this is not seen
SOON = 20  # lines within which a call to the asker counts as a reply, whatever it is linked to
OWN_LINES = 20  # of the asker's later lines, how many are read for a repeat or a withdrawal
WORDS = 8
FEWEST_WORDS = 3
# How sure the models must be that a line is for the room, if it is short or has no question mark.
SURE_IF_SHORT = 0.9
SURE_IF_UNMARKED = 0.98
FAILED = {reason.name for reason in (Reason.unknown, Reason.guessed, Reason.failed)}
SILENT = {reason.name for reason in (Reason.no_answer, Reason.offer_ignored)}
ANSWERED = {reason.name for reason in SPOKEN - {Reason.gave_up}} - FAILED


@dataclass
class _Conversation:
    lines: list[Said] = field(default_factory=list)  # of whoever opened it
    answered: bool = False

    def add(self, said: Said) -> None:
        if not self.lines or said.person == self.lines[0].person:
            self.lines.append(said)
            # A line that the bot failed on is marked in any case, in place of the opener.
            self.answered |= _bot_answered(said) or _bot_failed(said)
        elif not (said.from_bot and said.row["text"].endswith(DONT_KNOW)):
            self.answered = True

    def open_question(self) -> Said | None:
        own = [said for said in self.lines if not (said.automated or said.from_bot)]
        if self.answered or not own or own[0].to not in (None, ME):
            return None
        return max(own, key=_rank) if _is_a_question(own) else None


def with_unanswered(items: Iterable[Item]) -> Iterator[Item]:
    """The same stream, with each row's `unanswered` set. It runs HORIZON lines ahead."""
    ahead: deque[Item] = deque()
    conversations: dict[int, _Conversation] = {}  # by the lines that are ahead

    def release() -> Item:
        first = ahead[0]
        if isinstance(first, Said) and not first.is_command:
            question = _question_at(first, conversations.pop(first.row["line"], None))
            if question and not _is_settled(question, _after(question, ahead)):
                question.row["unanswered"] = True
        return ahead.popleft()

    for item in items:
        ahead.append(item)
        if isinstance(item, Said):
            item.row["unanswered"] = False
            if not item.is_command:
                conversation = _conversation_of(item, conversations)
                conversation.add(item)
                conversations[item.row["line"]] = conversation
        if len(ahead) > HORIZON:
            yield release()
    while ahead:
        yield release()


def _conversation_of(said: Said, known: dict[int, _Conversation]) -> _Conversation:
    earlier = said.row["reply_to"]
    if earlier is None:
        return _Conversation()
    return known.get(earlier) or _Conversation(answered=True)  # its start is out of sight


def _question_at(said: Said, conversation: _Conversation | None) -> Said | None:
    if _bot_failed(said):
        return said
    return conversation.open_question() if conversation and conversation.lines[0] is said else None


def _is_a_question(lines: Sequence[Said]) -> bool:
    """Whether someone's lines, from their opener on, ask something."""
    text = " ".join(said.row["text"] for said in lines)
    words = count_words(text)
    opener = lines[0].row
    if opener["basis"] == "noise":
        return False
    confidence = opener["confidence"] or 0
    if not QUESTION_MARK.search(text):
        return confidence > SURE_IF_UNMARKED and words >= WORDS and bool(ASKING.search(text))
    if words >= WORDS:
        return True
    return confidence > SURE_IF_SHORT and words >= FEWEST_WORDS and not SMALL_TALK.search(text)


def _bot_answered(said: Said) -> bool:
    return said.row.get("decision") in ANSWERED and not said.rejected


def _bot_failed(said: Said) -> bool:
    """It knew nothing, had only an offer, or was told that its answer would not do."""
    if said.not_meant or said.answer_for:
        return False
    decision = said.row.get("decision")
    return said.rejected or decision in FAILED or (decision in SILENT and asks(said.row["text"]))


def _after(question: Said, items: Iterable[Item]) -> list[Said]:
    rest = islice(dropwhile(lambda item: item is not question, items), 1, None)
    return [item for item in rest if isinstance(item, Said)]


def _is_settled(question: Said, later: Sequence[Said]) -> bool:
    """Whether it was answered, repeated or withdrawn in a way that the reply links miss."""
    if any(_brings_an_answer(said, question) for said in later if said.answer_for):
        return True
    own = [said for said in later if said.person == question.person][:OWN_LINES]
    if any(_asks_again(said, question) for said in own):
        return True
    for distance, said in enumerate(later[: HORIZON if _bot_failed(question) else SOON]):
        if said.person != question.person:
            if _replies(said, question, soon=distance < SOON):
                return True
        elif _changes_the_subject(said):
            break
    return _is_withdrawn(own)


def _brings_an_answer(said: Said, question: Said) -> bool:
    """A pick from the bot's offer that was not then turned down, or a helper's `!name | nick`."""
    turned_down = question.rejected and said.person == question.person
    return said.answer_for == question.row["line"] and _bot_answered(said) and not turned_down


def _asks_again(said: Said, question: Said) -> bool:
    """The later wording then stands for both."""
    anew = said.row["reply_to"] is None or said.to == ME
    return anew and not said.answer_for and repeats(said.row["text"], question.row["text"])


def _changes_the_subject(said: Said) -> bool:
    return said.row["reply_to"] is None and count_words(said.row["text"]) > FEWEST_WORDS + 1


def _replies(said: Said, question: Said, soon: bool) -> bool:
    if said.from_bot or said.automated:
        return False
    row = said.row
    if row["reply_to"] == question.row["line"]:
        return True
    told = question.person in said.told
    if told and row["conversation"] == question.row["conversation"]:
        return True
    if not soon:
        return False
    words = words_in(row["text"])
    ends = {word[0].casefold() for word in words[:1] + words[-1:]}
    return (told and row["basis"] == "explicit") or question.row["speaker"].casefold() in ends


def _is_withdrawn(own: Iterable[Said]) -> bool:
    for said in own:
        if WITHDRAWAL.search(said.row["text"]):
            return True
        if _changes_the_subject(said) or said.to not in (None, ME):
            break
    return False


def _rank(said: Said) -> tuple[bool, int]:
    return bool(QUESTION_MARK.search(said.row["text"])), len(said.row["text"])
