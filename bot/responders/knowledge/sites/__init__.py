"""Finds the pages of some docs, and where each is published."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from rarm.chat.errors import RarmError

from ..markup import HTML, RENDERERS
from .built import copied_pages, html_pages, is_built
from .copy import copy_path
from .folder import page_files
from .page import PageFile
from .source import source_pages


@contextmanager
def open_pages(docs: Path | str, url: str | None) -> Iterator[list[PageFile]]:
    """`docs` is a folder, or the address of a site that has been copied."""
    if isinstance(docs, str):
        with ZipFile(copy_path(docs)) as copy:
            yield copied_pages(copy, url or docs)
        return
    paths = [path.relative_to(docs).as_posix() for path in page_files(docs)]
    read = html_pages if is_built(paths) else source_pages
    yield read(docs, paths, url)


def require_pages(folder: Path) -> None:
    kinds = [*HTML, *RENDERERS]
    if not any(path.suffix.lower() in kinds for path in page_files(folder)):
        raise RarmError(f"docs: {folder} holds no page with text: they end in {', '.join(kinds)}")
