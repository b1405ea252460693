"""An FAQ file, and the index of its entries."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from rarm.bot.schema.fields import Table
from rarm.bot.schema.toml_file import read_toml

from .index import Document, Embed, Index

ABOUT = Path(__file__).with_name("about.toml")
STARTER = Path(__file__).with_name("starter.toml")

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Entry(Table):
    questions: Annotated[list[Text], Field(min_length=1)]
    answer: Text


class FaqFile(Table):
    entry: list[Entry] = Field(default_factory=list)


def read_faq(path: Path) -> list[Entry]:
    return read_toml(path, FaqFile).entry


def index_entries(entries: Sequence[Entry], embed: Embed, prefix: str) -> Index:
    """An entry has a vector for each wording, and one for its title and answer together."""
    documents = []
    rows = []
    texts: list[str] = []
    for entry in entries:
        title = " ".join(entry.questions[0].split())
        answer = entry.answer.replace("{prefix}", prefix)
        documents.append(Document(title, answer, source=title, wordings=entry.questions))
        own = [*entry.questions, f"{title}: {answer}"]
        rows.append(range(len(texts), len(texts) + len(own)))
        texts += own
    return Index(documents, embed(texts), rows)
