"""Which lines would do as an entry's question or answer. The phrases are English."""

import re

from rarm.chat.calls import without_call
from rarm.chat.names import TOKEN

from ..export.transcript import Said
from ..export.wording import printable
from ..responders import phrases
from ..responders.knowledge.words import terms
from ..responders.replies import VAGUE

FEWEST_WORDS = 4
LONGEST_QUESTION = 300  # characters
LONGEST_ANSWER = 1000
GREETING = re.compile(
    r"^(?:(?:h+i+|hello|hey|hola|good (?:morning|afternoon|evening)|ok|okay|so|btw|u+m+|h+m+|guys"
    r"|(?<=\s)(?:all|every(?:one|body)|folks|people|there(?=[,.!]))"
    r"|(?:i have|i got|got)? ?(?:a )?(?:quick )?question(?=[,.:]))\b[\s,.!:;)-]*+)+",
    re.IGNORECASE,
)
# These ask for attention, or depend on what cannot be seen in the question.
NO_SUBJECT = re.compile(
    r"^(?:and|but|or|also|then|well|yes|yeah|no|it|that|this|i mean)\b"
    r"|\b(?:any|some) ?(?:one|body|1) (?:here|there|around|online|awake|alive)\W*$"
    r"|^(?:does |has |is )?any ?(?:one|body|1) (?:here )?(?:uses?|using|used|tried|familiar)\b"
    r"|\b(?:ask (?:a|you|something|here)|my (?:question|problem)|right (?:place|channel))\b"
    r"|\bhelp(?: me)?(?: out)?(?: with (?:a|an|my|this|some) \w+)?(?: please| pls| plz)?\W*$"
    r"|\b(?:this|that|these|those|right)\W*$|\bany (?:tips|ideas?|suggestions?)\W*$|https?://",
    re.IGNORECASE,
)
PROBLEM = re.compile(
    r"n['\u2019]?t (?:\w+ )?(?:work|start|boot|load|open|find|get|connect|install)"
    r"|\b(?:can['\u2019]?t|cannot|not work\w*|error|fail\w*|crash\w*|broken|problem|trouble"
    r"|trying to|looking for|forgot|lost)\b",
    re.IGNORECASE,
)
GOES_ON = re.compile(r"^(?:and|but|or|also|then|if not|otherwise)\b|\^+$", re.IGNORECASE)
ADVICE = re.compile(
    r"(?:^|[,.;:-] |\b(?:just|you|u|then|to|please) )"
    r"(?:use|try|run|type|install|open|go|click|right.click|press|add|put|set|edit|remove|delete"
    r"|see|read|look|check|select|choose|download|enable|disable|change|create|make|do|boot|start)\b"
    r"|\b(?:you|u) (?:can|could|need|should|have to|want|must)\b|\byou(?:'ll| will) (?:need|have)\b"
    r"|\b(?:it's|it is|its|they're|they are) (?:in|under|at|called)\b"
    r"|https?://|\bsudo |`|(?:^|\s)(?:--?[a-z]|~?/\w+/)|\w ?-?> ?\w",
    re.IGNORECASE,
)
NO_ANSWER = re.compile(
    r"^\W?!|\?(?!\w)|^(?:what|which|why|how|who|did|does|do you|are you|is (?:it|that|there)"
    r"|have you|can you)\b"
    r"|\b(?:no (?:idea|clue)|not sure|dunno|idk|do(?:n['\u2019]?t| not) know|same (?:here|problem)"
    r"|me too|welcome|np|no problem|lol|google|paste\w*|off-?topic|just ask|ask (?:in|to ask|your)"
    r"|(?:tell|show|give) (?:us|me)|let me|hold on|details|i wonder|sorry)\b|(?:^|\s)#+[a-z]",
    re.IGNORECASE,
)
WORKED = re.compile(
    r"\b(?:(?:that|it|this) (?:work(?:s|ed)|did (?:it|the trick)|fixed|solved|helped)|works now"
    r"|perfect)\b",
    re.IGNORECASE,
)
FAILED = re.compile(
    r"\b(?:but|still|already|tried|nope|no (?:luck|good|such)|anyway|wrong)\b"
    r"|(?:n['\u2019]?t|\bnot) (?:work|help|there|find|found|see|what)",
    re.IGNORECASE,
)


def bare(said: Said) -> str:
    """Without the call, which need not be spelt right or have a colon."""
    text = printable(said.row["text"]).strip()
    if not (addressee := said.row["addressee"]):
        return text
    text = without_call(text, addressee) if said.row["basis"] == "explicit" else text
    name = re.escape(addressee)
    return re.sub(rf"(?i)^@?{name}(?!\w)[\s:,;>]*+|(?<=\s)@?{name}\W*+$", "", text).strip()


def as_question(said: Said) -> str:
    return GREETING.sub("", " ".join(bare(said).split()))


def stands_alone(question: str) -> bool:
    if len(question) > LONGEST_QUESTION or NO_SUBJECT.search(question):
        return False
    subject = set(terms(question)) - VAGUE
    if len(subject) == 1:  # like "how do I upgrade?"
        return bool(phrases.ASKING.match(question)) and not phrases.points_back(question)
    return bool(subject) and len(TOKEN.findall(question)) >= FEWEST_WORDS


def may_answer(text: str) -> bool:
    has_words = any(map(str.isalnum, text))
    return has_words and len(text) <= LONGEST_ANSWER and not NO_ANSWER.search(text)


def is_satisfied(text: str) -> bool:
    return bool(phrases.THANKS.search(text) or WORKED.search(text)) and not FAILED.search(text)
