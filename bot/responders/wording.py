"""How an answer and an offer are put."""

from collections.abc import Sequence

from .knowledge.words import words

LONGEST_TITLE = 90


def answer(title: str | None, text: str, link: str | None) -> str:
    """It opens with what it answers, so that a miss is plain to see."""
    parts = [text, link] if link else [text]
    if title and not _opens_with(text, title):
        opening = shortened(title, LONGEST_TITLE)
        parts.insert(0, opening if opening.endswith(("?", ":", "\uff1f")) else f"{opening}:")
    return " ".join(parts)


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


def _opens_with(text: str, title: str) -> bool:
    """Like "Hello. Ask me a question.", whose title is "hello"."""
    first_sentence = text.partition(". ")[0]
    return first_sentence != text and words(first_sentence) == words(title)
