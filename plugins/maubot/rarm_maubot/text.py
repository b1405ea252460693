"""Reads a message as rarm-bot does. A test keeps the two alike."""

import re

MARKS = ":\uff1a,\uff0c\u3001;>"
GREETINGS = (
    r"(?:he+y+a?|hi+(?:ya)?|h[aeu]llo+|yo+|oi|howdy|ahoy|hola|greetings|dear|(?:was+|s|what'?s )up"
    r"|(?:good )?(?:morning|afternoon|evening)|gm|g'?day|ok(?:ay)?|thanks|thank you|thx|ty|cheers)"
    r"(?: there| again)?"
)
ENDS_A_CALL = rf"{MARKS}?!\uff1f\uff01"
CALL = rf"(?:[^\s{ENDS_A_CALL}]+|[^:]{{1,60}})(?:[{ENDS_A_CALL}]| -+)\s*|@\S+\s+"
NOLOG = re.compile(rf"(?:{CALL})?\[nolog\]", re.IGNORECASE)
REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
QUOTED_LINES = re.compile(r"\A(?:>.*\n)+\n?")
COMMAND = re.compile(r"[!#$%&*+,\-./:;=?@\\^_`|~>]")


def own_words(body: str, is_reply: bool) -> str:
    """Older clients quote the message that they answer."""
    return (QUOTED_LINES.sub("", body) if is_reply else body).strip()


def without_call(text: str, name: str) -> str:
    call = rf"(?ia)^(?:{GREETINGS}[,!]? )?@?{re.escape(name)}(?:[:,?!]*\s+|(?=[^\x00-\u0dff]))"
    return re.sub(call, "", text)


def is_off_record(text: str) -> bool:
    return NOLOG.match(text.lstrip()) is not None


def without_reordering(text: str) -> str:
    """Without the marks that reverse what follows them."""
    return REORDERING.sub("", text)


def not_a_command(line: str) -> str:
    return f"→ {line}" if COMMAND.match(line) else line
