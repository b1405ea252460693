"""How an answer and an offer are put."""

from collections.abc import Sequence

from ..networks.markdown import is_prose, parse
from .knowledge.words import words

LONGEST_TITLE = 90


def answer(title: str | None, text: str, link: str | None) -> str:
    """It opens with what it answers, so that a miss is plain to see."""
    lines = text.splitlines() or [""]
    parts = [text]
    if link:
        parts += [_gap(lines[-1], text), link]
    if title and not _opens_with(text, title):
        opening = shortened(title, LONGEST_TITLE)
        colon = "" if opening.endswith(("?", ":", "\uff1f")) else ":"
        parts = [opening, colon, _gap(lines[0], text), *parts]
    return "".join(parts)


def offer(titles: Sequence[str]) -> str:
    bare = (shortened(title, LONGEST_TITLE).rstrip("?.:\uff1f") for title in titles)
    *others, last = (f"{number}) {title}" for number, title in enumerate(bare, 1))
    listed = f"{', '.join(others)} or {last}" if others else last
    return f"Do you mean {listed}?"


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    head = text[: most - 1]
    return f"{head.rpartition(' ')[0] if ' ' in head[most // 2 :] else head}…"


def _gap(line: str, text: str) -> str:
    """What stands between that line of the text and other words. A command keeps its line."""
    may_be_code = line != text or any(block.is_code for block in parse(text))
    return "\n" if may_be_code and not is_prose(line) else " "


def _opens_with(text: str, title: str) -> bool:
    """Like "Hello. Ask me a question.", whose title is "hello"."""
    first_sentence = text.partition(". ")[0]
    return first_sentence != text and words(first_sentence) == words(title)
