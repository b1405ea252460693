"""The forms that a name takes inside text, in scripts with spaces and without."""

import re
from unicodedata import normalize

from .text import without_formatting, without_reordering

# Thai and Lao, Tibetan, Burmese, Khmer, kana and Han; and Hangul, whose particles join a name.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u31ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
VOWEL_SIGNS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # which \w leaves out
EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
LETTER = rf"[^\W_{UNSPACED}]"
SPACED_WORD = rf"{LETTER}++(?:[{VOWEL_SIGNS}]++{LETTER}*+)*+"
# A name starts and ends where a token does.
TOKEN = re.compile(rf"{SPACED_WORD}|[{UNSPACED}{EMOJI}]")
UNSPACED_WORD = re.compile(rf"[{UNSPACED}]{{2,}}")
INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")


def as_seen(text: str) -> str:
    """Without what could split a name and not show."""
    return normalize("NFC", INVISIBLE.sub("", without_reordering(without_formatting(text))))


def lowered(text: str) -> str:
    """In lower case, with every character still in its place."""
    return text.replace("\u0130", "i").lower().replace("\u03c2", "\u03c3")


def full_form(name: str) -> str:
    return lowered(as_seen(name))


def short_forms(name: str) -> list[str]:
    """What else its owner is called: a user name, part of a full name, a nick without its tail."""
    name = as_seen(name)
    user_name = name[1:].partition(":")[0] if name.startswith("@") else ""
    words = re.findall(SPACED_WORD, user_name or name)
    surname = words[-1:] if name.istitle() else []
    spaced = [user_name, *words[:1], *surname, name.rstrip("0123456789_")]
    forms = [form for form in spaced if len(form) > 2]
    if parts := UNSPACED_WORD.findall(name):
        forms += [*parts, "".join(parts)]
    return list(map(lowered, forms))
