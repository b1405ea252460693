"""The wording of an answer, and of an offer: "Do you mean 1) ... or 2) ...?"."""

from collections.abc import Sequence

from ..networks.markdown import is_prose, parse
from ..policy.exchanges import Topic
from .knowledge.words import words

LONGEST_TITLE = 90


def answer(topic: Topic) -> str:
    """Its title, its text and its link. The title makes a wrong answer plain to see."""
    said = topic.text
    lines = topic.text.splitlines() or [""]
    if topic.link:
        said += _gap(lines[-1], topic.text) + topic.link
    if not topic.title or _opens_with(topic.text, topic.title):
        return said
    title = _shortened(topic.title)
    if not title.endswith(("?", ":", "\uff1f")):
        title += ":"
    return title + _gap(lines[0], topic.text) + said


def offer(choices: Sequence[Topic]) -> str:
    titles = (_shortened(choice.title).rstrip("?.:\uff1f") for choice in choices)
    *others, last = (f"{number}) {title}" for number, title in enumerate(titles, 1))
    listed = f"{', '.join(others)} or {last}" if others else last
    return f"Do you mean {listed}?"


def _shortened(title: str) -> str:
    if len(title) <= LONGEST_TITLE:
        return title
    head = title[: LONGEST_TITLE - 1]
    if " " in head[LONGEST_TITLE // 2 :]:
        head = head.rpartition(" ")[0]
    return f"{head}…"


def _gap(line: str, text: str) -> str:
    """A space to set other words beside that line of the text, or a line break if it is code."""
    may_be_code = line != text or any(block.is_code for block in parse(text))
    return "\n" if may_be_code and not is_prose(line) else " "


def _opens_with(text: str, title: str) -> bool:
    """Like "Hello. Ask me a question.", whose title is "hello"."""
    first_sentence = text.partition(". ")[0]
    return first_sentence != text and words(first_sentence) == words(title)
