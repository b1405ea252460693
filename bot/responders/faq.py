"""Answers from an FAQ file, matched by meaning."""

import asyncio
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, StringConstraints

from ..schema.fields import Table
from ..schema.toml_file import read_toml
from . import Answer, Question

if TYPE_CHECKING:
    from rarm.model.runtime.interface import Floats

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# "thanks, and how do I ...?" is also tried without the words that lead up to the question.
LEAD_IN = re.compile(r"[,.!;]\s+(?:(?:and|but|so|also)\s+)?", re.IGNORECASE)
MIN_QUESTION_WORDS = 4


class Entry(Table):
    questions: Annotated[list[Text], Field(min_length=1)]
    answer: Text


class FaqFile(Table):
    entry: Annotated[list[Entry], Field(min_length=1)]


def read_faq(path: Path, prefix: str) -> list[Entry]:
    """The file's entries, with `{prefix}` in the answers filled in."""
    return [
        entry.model_copy(update={"answer": entry.answer.replace("{prefix}", prefix)})
        for entry in read_toml(path, FaqFile).entry
    ]


class Faq:
    def __init__(
        self,
        entries: list[Entry],
        embed: Callable[[Sequence[str]], "Floats"],
        min_similarity: float,
    ) -> None:
        self.embed = embed
        self.min_similarity = min_similarity
        self.answers = [entry.answer for entry in entries for _ in entry.questions]
        self.questions = embed([question for entry in entries for question in entry.questions])

    async def answer(self, question: Question) -> Answer | None:
        text = await asyncio.to_thread(self.look_up, question.text)
        return Answer(text) if text else None

    def look_up(self, text: str) -> str | None:
        """The answer to the closest question, if that is close enough."""
        last_clause = LEAD_IN.split(text)[-1]
        texts = [text, last_clause] if len(last_clause.split()) >= MIN_QUESTION_WORDS else [text]
        similarity = (self.embed(texts) @ self.questions.T).max(0)
        return (
            self.answers[similarity.argmax()] if similarity.max() >= self.min_similarity else None
        )
