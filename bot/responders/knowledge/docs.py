"""The index of some docs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice, takewhile
from urllib.parse import quote

import numpy as np

from .index import Document, Index
from .pages import Page
from .passages import Passage

FURTHEST = 30  # the most passages that an answer can go on with


def index_pages(pages: Sequence[Page]) -> Index:
    """A passage is matched by its own vectors, and by that of its section's heading."""
    documents = []
    rows = []
    numbers = count()
    for page in pages:
        for end, passage in enumerate(page.passages, 1):
            rest = _rest_of_section(page.passages[end : end + FURTHEST])
            if passage.opens_section:
                heading_row = next(numbers)
                opening = _opening(page, passage, rest)
                documents.append(opening)
            else:
                documents.append(replace(opening, text=passage.text, rest=rest, opening=opening))
            rows.append([heading_row, *islice(numbers, len(passage.cores))])
    vectors = np.concatenate([page.vectors for page in pages], dtype=np.float32)
    return Index(documents, vectors, rows)


def _rest_of_section(following: Sequence[Passage]) -> tuple[str, ...]:
    same_section = takewhile(lambda passage: not passage.opens_section, following)
    return tuple(passage.text for passage in same_section)


def _opening(page: Page, passage: Passage, rest: Sequence[str]) -> Document:
    path = page.path or "index.html"
    within = " / ".join((passage.headings[2:] or passage.headings[1:])[-2:])
    heading = passage.headings[-1]
    says_enough = len(heading.split()) > 2 or len(passage.headings) <= 2
    return Document(
        title=heading if says_enough else passage.topic,
        text=passage.text,
        source=f"{path}: {within}" if within else path,
        wordings=(heading, passage.topic),
        link=_link(page.address, passage.anchor),
        rest=rest,
        headings=passage.headings,
    )


def _link(address: str | None, anchor: str) -> str | None:
    return f"{address}#{quote(anchor)}" if address and anchor and "#" not in address else address
