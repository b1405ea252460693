"""Reads a page into headings and blocks. A source is rendered to HTML, so one reader serves all."""

from collections.abc import Callable
from functools import partial

from .content import main_content, parse_html
from .html import Reader
from .markdown import render_markdown
from .parts import Part
from .plain import render_plain
from .rst import render_rst

HTML = ".html", ".htm"
RENDERERS: dict[str, Callable[[str], str]] = {
    ".md": render_markdown,
    ".markdown": render_markdown,
    ".mdx": partial(render_markdown, mdx=True),
    ".rst": render_rst,
    ".txt": render_plain,
}


def read_page(text: str, suffix: str, address: str | None = None) -> list[Part]:
    """`address` is where the page is published, and resolves the relative links in HTML."""
    if suffix in RENDERERS:
        content = parse_html(f"<body>{RENDERERS[suffix](text)}")
        return Reader(None).read(content)
    return Reader(address).read(main_content(parse_html(text)))
