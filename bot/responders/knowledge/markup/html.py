"""Reads HTML into headings and blocks, whose text is light Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from urllib.parse import quote, unquote, urljoin

from lxml.html import HtmlElement

from .code import code_span, joined, without_output
from .content import tidy
from .parts import UNKNOWN, Block, Heading, Part
from .tables import named_cells

HEADINGS = "h1", "h2", "h3", "h4", "h5", "h6"
BLOCKS = {
    *HEADINGS, "p", "div", "pre", "ul", "ol", "li", "dl", "dt", "dd", "table", "tbody", "tr", "td",
    "th", "blockquote", "section", "article", "main", "aside", "header", "details", "summary",
    "figure", "figcaption", "caption", "hr", "body", "form", "center",
}  # fmt: skip
TITLE = re.compile(r"(?:admonition|alert|callout|aside|topic)[_-]*(?:title|heading)", re.IGNORECASE)
WARNING = re.compile(r"(?<![a-z])(?:warning|caution|danger|important|attention)\b", re.IGNORECASE)
LANGUAGE = re.compile(r"\b(?:language|highlight|lang)-([\w-]+)")
LONGEST_LABEL = 80
LONGEST_ROW = 220
LONGEST_ADDRESS = 200


@dataclass(frozen=True)
class Reader:
    """Within a tab, a note or a warning, a copy with its label reads the content."""

    address: str | None  # of the page, for its relative links
    labels: tuple[str, ...] = ()
    warning: bool = False

    def read(self, content: HtmlElement) -> list[Part]:
        tidy(content)
        return list(self._children(content))

    def _children(self, parent: HtmlElement) -> Iterator[Part]:
        run = [parent.text or ""]
        for child in parent:
            if child.tag in BLOCKS or next(child.iterdescendants(*BLOCKS), None) is not None:
                yield from self._paragraph("".join(run))
                yield from self._block(child)
                run = []
            else:
                run.append(self._inline(child))
            run.append(child.tail or "")
        yield from self._paragraph("".join(run))

    def _paragraph(self, text: str) -> Iterator[Block]:
        if re.search(r"\w", text):
            text = _collapsed(text)
            yield Block(text, self.labels, warning=self.warning or bool(WARNING.match(text)))

    def _block(self, element: HtmlElement) -> Iterator[Part]:
        if element.tag == "li" and not element.get("class"):
            yield from self._item(element)
        elif element.tag in HEADINGS:
            text = _collapsed(element.text_content())
            yield Heading(int(element.tag[1]), text, _anchor(element))
        elif element.tag == "pre":
            shown = joined(_preformatted(element))
            typed = without_output(shown, _language(element))
            yield Block(typed, self.labels, code=True, warning=self.warning, shown=shown)
        elif element.tag == "table":
            yield from self._table(element)
        elif element.tag == "dl":
            yield from self._definitions(element)
        else:
            yield from self._container(element)

    def _item(self, item: HtmlElement) -> Iterator[Part]:
        """The words before a nested list get a colon, so that they stay with that list."""
        parts = list(self._children(item))
        leads = item.xpath("(ul | ol)[count(preceding-sibling::p) < 2]")
        match parts:
            case [Block(code=False) as first, _, *_] if leads and first.text[-1] not in ".:!?":
                parts[0] = replace(first, text=f"{first.text}:")
        return iter(parts)

    def _container(self, element: HtmlElement) -> Iterator[Part]:
        """A note, a warning or a tab, if it opens with a title."""
        label = ""
        first = next(iter(element), None)
        if first is not None and (first.tag == "summary" or TITLE.search(first.get("class", ""))):
            label = first.text_content()
            first.drop_tree()
        warns = WARNING.search(element.get("class", ""))
        if warns and not self.warning and not WARNING.search(label):
            label = f"{warns[0].capitalize()}: {label}"
        reader = replace(self, warning=True) if warns else self
        return reader._labelled(label, element)

    def _labelled(self, label: str, element: HtmlElement) -> Iterator[Part]:
        """A label that is too long, or that has no text under it, becomes a paragraph."""
        label = _collapsed(label)
        if len(label) > LONGEST_LABEL or not element.text_content().strip():
            yield from self._paragraph(label)
            label = ""
        reader = replace(self, labels=(*self.labels, label.rstrip(":"))) if label else self
        yield from reader._children(element)

    def _definitions(self, items: HtmlElement) -> Iterator[Part]:
        """A term that can be linked to, such as a function or an option, is a section."""
        terms: list[HtmlElement] = []
        for item in items.xpath("dt | dd | div/dt | div/dd"):
            if item.tag == "dt":
                terms.append(item)
                continue
            if anchor := next((term.get("id") for term in terms if term.get("id")), None):
                level = len(HEADINGS) + len(item.xpath("ancestor::dl"))
                yield Heading(level, _collapsed(terms[0].text_content()), anchor)
                yield from self._children(item)
                yield Heading(level, "")
            else:
                yield from self._labelled(", ".join(map(self._inline, terms)), item)
            terms = []
        yield from self._paragraph(", ".join(map(self._inline, terms)))

    def _table(self, table: HtmlElement) -> Iterator[Part]:
        for caption in table.findall("caption"):
            yield from self._children(caption)
        for row in named_cells(table):
            yield from self._row(row)

    def _row(self, row: list[tuple[str, HtmlElement]]) -> Iterator[Part]:
        """A short row is one line. A long one goes cell by cell, with the first as its label."""
        texts = [(name, _collapsed(self._inline(cell)) or _icon(cell)) for name, cell in row]
        named = [f"{name}: {text}" if name else text for name, text in texts if text]
        line = "; ".join(named)
        if len(named) > 1 and not any(name for name, _ in row):
            line = f"{named[0]}: {'; '.join(named[1:])}"
        if len(line) <= LONGEST_ROW and all(cell.find(".//pre") is None for _, cell in row):
            yield from self._paragraph(line)
            return
        reader = self
        if len(named) > 1 and texts[0][1] and len(named[0]) <= LONGEST_LABEL:
            reader = replace(self, labels=(*self.labels, named[0]))
            row = row[1:]
        for name, cell in row:
            if cell.text_content().strip():
                yield from reader._labelled(name, cell)

    def _inline(self, element: HtmlElement) -> str:
        if element.tag in ("code", "tt", "samp") or "literal" in element.get("class", "").split():
            return code_span(element.text_content())
        inner = (self._inline(child) + (child.tail or "") for child in element)
        text = (element.text or "") + "".join(inner)
        if element.tag == "a":
            return self._link(text, element.get("href", "").strip())
        if element.tag in ("del", "s", "strike"):
            return ""
        if element.tag == "sup" and text.isdigit():
            return f"^{text}"
        return f" {text} " if element.tag == "br" or element.tag in BLOCKS else text

    def _link(self, text: str, href: str) -> str:
        """A name in code that leads to its own entry in the site needs no address."""
        if not text.strip() or href[:1] in "#" or UNKNOWN in unquote(href):
            return text
        if "://" not in href and text.startswith("`"):
            return text
        try:
            address = quote(urljoin(self.address or "", href), safe="%/:?#[]@!$&'()*+,;=")
        except ValueError:
            return text
        if not address.startswith(("http://", "https://")) or len(address) > LONGEST_ADDRESS:
            return text
        if text.strip("`/ ") in (address.rstrip("/"), href.rstrip("/")):
            return address
        return f"{text} ({address})"


def _collapsed(text: str) -> str:
    return " ".join(text.replace("\u200b", "").split())


def _anchor(heading: HtmlElement) -> str:
    """Its own id, that of a mark in it, or that of the section which it opens."""
    marks = [heading]
    parent = heading.getparent()
    opens = all(mark.tag in ("a", "span") for mark in heading.itersiblings(preceding=True))
    if opens and parent is not None and "section" in (parent.tag, *parent.classes):
        marks.append(parent)
    marks += heading.iterdescendants()
    marks += (mark for mark in islice(heading.itersiblings(preceding=True), 1) if mark.tag == "a")
    anchors = (mark.get("id") or mark.get("name") for mark in marks)
    return next(filter(None, anchors), "")


def _preformatted(pre: HtmlElement) -> str:
    for line in pre.iter("br", "div"):
        if line.tag == "br" or not line.xpath(".//br | .//div"):
            line.tail = "\n" + (line.tail or "").removeprefix("\n")
    return pre.text_content()


def _language(pre: HtmlElement) -> str:
    classes = pre.xpath("code/@class | @class | ../@class | ../../@class")
    found = LANGUAGE.search(" ".join(classes))
    return found[1].lower() if found else ""


def _icon(cell: HtmlElement) -> str:
    """The alternative text of an image such as a tick or a cross."""
    return _collapsed(" ".join(cell.xpath(".//img/@alt")))
