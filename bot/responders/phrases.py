"""Turns of phrase that change how a line is answered. They are English, but for thanks."""

import re

from rarm.chat.calls import NICK

from . import Question

THANKS = re.compile(
    r"\b(?:thank(?:s|you)?|thanx|thn?x|tnx|tks|ty|tyvm|tysm|ta|cheers|appreciated?|obliged|good bot"
    r"|danke|merci|gracias|grazie|obrigad[oa]|bedankt|спасибо)\b|谢谢|ありがとう|🙏|👍",
    re.IGNORECASE,
)
ASKS_MORE = re.compile(
    r"\?|\b(?:but|how|why|where|when|which|can (?:i|you)|need|please)\b", re.IGNORECASE
)
COMPLAINT = re.compile(
    r"n['\u2019]t\b|\b(?:(?:did|does|is|was|wo|ca)nt|not|no|nope|nothing|still|already|tried|same"
    r"|wrong|fail\w*|broken|useless|else)\b",
    re.IGNORECASE,
)
GOES_ON = re.compile(
    r"(?:ok(?:ay)?\W{1,3})?(?:and|or|but|also|same|(?:what|how) about|on|in|for|with)\b",
    re.IGNORECASE,
)
POINTS_BACK = re.compile(r"\b(?:it|that|this|those|them|there|too|instead)\b", re.IGNORECASE)
# "thanks, and how do I ...?" is also tried without the words that lead up to the question.
LEAD_IN = re.compile(r"[,.!;]\s++(?:(?:and|but|so|also)\s++)?", re.IGNORECASE)
PLEASANTRY = re.compile(
    r"(?:(?:hi|hello|hey|all|everyone|folks|guys|there|sorry|btw|quick question|ok|okay|oh|ah|yes"
    r"|right|cool|great|nice|perfect|got it|i see|makes sense) ?){1,4}",
    re.IGNORECASE,
)
TELL = re.compile(
    rf"(?:please |(?:can|could) you )?tell @?({NICK}) about (\S.*)", re.IGNORECASE | re.DOTALL
)


def only_thanks(text: str) -> bool:
    return len(text.split()) <= 14 and bool(THANKS.search(text)) and not ASKS_MORE.search(text)


def is_fragment(text: str) -> bool:
    """Like `and on windows?`, which means little without the question before it."""
    return len(text.split()) <= 5 and bool(GOES_ON.match(text))


def leans_back(text: str) -> bool:
    count = len(text.split())
    return count <= 3 or (count <= 10 and bool(GOES_ON.match(text) or POINTS_BACK.search(text)))


def last_clause(text: str) -> str | None:
    """Only after thanks or a pleasantry. Any other lead-in may say what the question is about."""
    *earlier, clause = LEAD_IN.split(text)
    lead_in = " ".join(earlier)
    idle = PLEASANTRY.fullmatch(lead_in) or only_thanks(lead_in)
    return clause if earlier and idle and len(clause.split()) >= 4 else None


def question_before(question: Question) -> str | None:
    asked = (t.text for t in reversed(question.conversation) if t.speaker == question.speaker)
    return next((text for text in asked if not is_fragment(text) and not only_thanks(text)), None)


def was_given(answer: str, question: Question) -> bool:
    """A network may have cut it into lines, or put words around it."""
    start = "".join(filter(str.isalnum, answer))[:60]
    given = (turn.text for turn in question.conversation if turn.from_bot)
    return bool(start) and any(start in "".join(filter(str.isalnum, text)) for text in given)


def was_rejected(answer: str, question: Question) -> bool:
    """Whoever asks the very same again wants it repeated. Whoever complains does not."""
    asked_before = any(turn.text == question.text for turn in question.conversation)
    unwanted = COMPLAINT.search(question.text) and not asked_before
    return bool(unwanted) and was_given(answer, question)
