"""Turns of phrase that change how a line is answered. All but thanks are in English only."""

import re

from rarm.chat.calls import NICK
from rarm.chat.text import QUESTION_MARK

from . import Question, replies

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
POINTS_BACK = re.compile(
    r"\b(?:it(?! possible)|that|this|those|these|them|they|ones?|(?<!is )(?<!are )there|too"
    r"|instead)\b",
    re.IGNORECASE,
)
CLAUSE = r"(?:^|[,.!;:] )(?:(?:ok|okay|and|but|so|also|then|now|oh|btw|please|thanks) ){0,3}"
ASKING = re.compile(
    rf"{CLAUSE}(?:how(?! nice| cool| odd)|what(?! an? )|why|where|any (?:idea|way|chance)"
    r"|which(?! is| was| means)|(?:when|who) (?:is|are|do|does|can|will|should)"
    r"|(?:tell|show) me|explain|(?:can|could|do|does|is|are|will|would|should) "
    r"(?:i|we|you|it|there|that|this|they|the|my))\b"
    r"|\bi(?: also| still| just)? (?:need|want to|wonder|would like to)\b|\bi'd like to\b",
    re.IGNORECASE,
)
# These end in a question mark, but are about the answer and not about any subject.
REACTION = re.compile(
    r"(?:(?:oh|ah|wait|wow|lol|huh|hm+|eh|what|really|seriously|ok|okay|right|so|sure|why|is|it"
    r"|that|all|are|you|kidding|serious)\b\W*+)++",
    re.IGNORECASE,
)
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


def asks(text: str) -> bool:
    """Whether a line asks for something, and is no mere remark."""
    if REACTION.fullmatch(text):
        return False
    return bool(QUESTION_MARK.search(text) or ASKING.search(text) or replies.corrected(text))


def is_fragment(text: str) -> bool:
    """Like `and on windows?`, which means little without the question before it."""
    return len(text.split()) <= 5 and bool(GOES_ON.match(text))


def may_follow_up(text: str) -> bool:
    """Whether it is so short or vague that the question before it is worth trying too."""
    count = len(text.split())
    return count <= 3 or (count <= 10 and bool(GOES_ON.match(text) or POINTS_BACK.search(text)))


def points_back(text: str) -> bool:
    """Like `how do I delete those?`."""
    return len(text.split()) <= 10 and bool(POINTS_BACK.search(text))


def last_clause(text: str) -> str | None:
    """The question after thanks or a greeting. Other lead-ins may name its subject, and stay."""
    *earlier, clause = LEAD_IN.split(text)
    lead_in = " ".join(earlier)
    idle = PLEASANTRY.fullmatch(lead_in) or only_thanks(lead_in)
    return clause if earlier and idle and len(clause.split()) >= 4 else None


def question_before(question: Question) -> str | None:
    """The asker's latest earlier line that makes sense alone."""
    asked = (t.text for t in reversed(question.conversation) if t.speaker == question.speaker)
    telling = (text for text in asked if not (only_thanks(text) or replies.is_reply(text)))
    return next((text for text in telling if not is_fragment(text)), None)


def was_given(answer: str, question: Question) -> bool:
    """Whether the bot has said it. The network may have split it, or put words around it."""
    start = "".join(filter(str.isalnum, answer))[:60]
    given = (turn.text for turn in question.conversation if turn.from_bot)
    return bool(start) and any(start in "".join(filter(str.isalnum, text)) for text in given)


def was_rejected(answer: str, question: Question) -> bool:
    """Whether the asker has had it, and complains. To ask the very same again is no complaint."""
    asked_before = any(turn.text == question.text for turn in question.conversation)
    unwanted = COMPLAINT.search(question.text) and not asked_before
    return bool(unwanted) and was_given(answer, question)
