"""Finds who really spoke in a line that a bridge passed on, live or in a log."""

import re
from typing import NamedTuple

from .errors import RarmError
from .text import ZERO_WIDTH_SPACE

SOURCE = r"(?:\[[^\[\]]{1,30}\] )?"  # as in "[telegram] <una> hello"
FORMS = [
    re.compile(rf"{speaker} (?P<text>.+)", re.DOTALL)
    for speaker in (
        rf"{SOURCE}<(?P<name>[^<>\n]{{1,60}})>:?",
        rf"{SOURCE}\((?P<name>[^()\n]{{1,60}})\):?",
        r"\[(?P<name>[^\[\]\n]{1,60})\]:?",
        r"(?P<name>[^\s:]{1,40}(?: [^\s:]{1,40}){0,2}):",
    )
]


class Relayed(NamedTuple):
    name: str
    text: str


def relayed(line: str, pattern: re.Pattern[str] | None = None) -> Relayed | None:
    """By the operator's pattern if there is one, or else by the usual forms."""
    if line.lower().startswith("[nolog]"):  # it looks like a name or a source, and would be lost
        return None
    for form in [pattern] if pattern else FORMS:
        if found := form.fullmatch(line):
            # Bridges break a name up, so that its owner's client does not ring.
            name = (found["name"] or "").replace(ZERO_WIDTH_SPACE, "").strip()
            text = (found["text"] or "").strip()
            return Relayed(name, text) if name and text else None
    return None


def relay_pattern(source: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(source, re.DOTALL)
    except re.error as error:
        raise RarmError(f"it is no regular expression ({error})") from None
    if not pattern.groupindex.keys() >= {"name", "text"}:
        raise RarmError("it needs two named groups, as in '(?P<name>.+?) says (?P<text>.+)'")
    return pattern
