"""Chat text as it arrives, and as it may be shown."""

import re

ZERO_WIDTH_SPACE = "\u200b"
COLOUR = r"\x03(?:\d\d?(?:,\d\d?)?)?|\x04(?:[0-9a-fA-F]{6}(?:,[0-9a-fA-F]{6})?)?"
FORMATTING = re.compile(rf"{COLOUR}|[\x02\x0f\x11\x16\x1d-\x1f]")
REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
QUESTION_MARK = re.compile("[?\uff1f\u061f]")
FORMULA = re.compile(r"'*(?:\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")


def decode(data: bytes) -> str:
    """Read UTF-8, or else Latin-1, which accepts any byte."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def without_formatting(text: str) -> str:
    """Without IRC's colours, bold and the like."""
    return FORMATTING.sub("", text)


def without_reordering(text: str) -> str:
    """Without bidi overrides, embeddings and isolates, which can reverse the rest of a line."""
    return REORDERING.sub("", text)


def with_formula_guard(cell: str) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe for text."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def without_formula_guard(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA.match(cell) else cell
