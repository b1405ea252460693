"""The index of a folder of docs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import quote

import numpy as np

from .index import Document, Index
from .pages import Page
from .passages import Passage


def index_pages(pages: Sequence[Page], url: str | None) -> Index:
    """Two vectors stand for a passage: its own, and its heading's."""
    documents = []
    rows = []
    start = 0
    for page in pages:
        heading_row = start + len(page.passages) - 1
        for row, passage in enumerate(page.passages, start):
            if passage.opens_section:
                heading_row += 1
                opening = _opening(page.path, passage, url)
                documents.append(opening)
            else:
                documents.append(replace(opening, text=passage.text, opening=opening))
            rows.append((row, heading_row))
        start += len(page.vectors)
    return Index(documents, np.concatenate([page.vectors for page in pages]), rows)


def _opening(path: str, passage: Passage, url: str | None) -> Document:
    within = " / ".join((passage.headings[2:] or passage.headings[1:])[-2:])
    heading = passage.headings[-1]
    says_enough = len(heading.split()) > 2 or len(passage.headings) <= 2
    return Document(
        title=heading if says_enough else passage.topic,
        text=passage.text,
        source=f"{path}: {within}" if within else path,
        wordings=(heading, passage.topic),
        link=_link(url, path, passage.anchor) if url else None,
        headings=passage.headings,
    )


def _link(url: str, path: str, anchor: str) -> str:
    if "{page}" in url:
        page = url.replace("{page}", quote(str(PurePosixPath(path).with_suffix(""))))
    else:
        page = f"{url.rstrip('/')}/{quote(path)}"
    return f"{page}#{quote(anchor)}" if anchor else page
