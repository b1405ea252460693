"""Reads a line as rarm-bot does. A test keeps the two alike."""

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
COLOUR = r"\x03(?:\d\d?(?:,\d\d?)?)?|\x04(?:[0-9a-fA-F]{6}(?:,[0-9a-fA-F]{6})?)?"
FORMATTING = re.compile(rf"{COLOUR}|[\x02\x0f\x11\x16\x1d-\x1f]")
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
COMMAND = re.compile(r"[!#$%&*+,\-./:;=?@\\^_`|~>]")


def plain(text: str) -> str:
    """Without colours, control characters, and the marks that reverse what follows them."""
    return CONTROLS.sub(" ", REORDERING.sub("", FORMATTING.sub("", text))).strip()


def is_off_record(text: str) -> bool:
    return NOLOG.match(text.lstrip()) is not None


def not_a_command(line: str) -> str:
    return f"→ {line}" if COMMAND.match(line) else line
