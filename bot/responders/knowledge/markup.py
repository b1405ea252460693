"""Reads a page of Markdown, reStructuredText or plain text into headings and blocks of text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import unescape
from textwrap import dedent

from docutils import nodes
from docutils.core import publish_doctree
from docutils.readers.standalone import Reader
from docutils.transforms import Transform
from docutils.transforms.references import Substitutions
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

MAX_PAGE_BYTES = 1_000_000
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
# A page must not pull in other files, and Sphinx's own markup is no reason to complain.
DOCUTILS = {
    **dict.fromkeys(["file_insertion_enabled", "raw_enabled", "doctitle_xform"], False),
    "report_level": 5,
    "halt_level": 5,
    "syntax_highlight": "none",
    "_disable_config": True,
}
HTML = re.compile(r"<!--.{0,5000}?-->|<(script|style)\b.{0,5000}?</\1>|<[^<>]{1,500}>", re.DOTALL)
ALERT = re.compile(r"^\[!\w+\]\s*")
CONTAINER = re.compile(r'=== "|!!! |\?\?\?\+? |:::')
OWN_ANCHOR = re.compile(r"\{ ?#([\w.:-]+) ?\}$")
ROLE = re.compile(r":[\w:-]{1,30}:`[~!]?([^`<]{1,200})(?:<[^`]{0,200}>)?`")
DIRECTIVE = re.compile(r"\.\. ([\w:-]+)::")
OPTION = re.compile(r"^ +:[\w-]+:(?: .*)?$", re.MULTILINE)
UNDERLINE = re.compile(r"\n *+[=~*-]{3,}+ *+$")
LONGEST_HEADING = 100


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    anchor: str = ""


Part = Heading | str


class FlatSubstitutions(Transform):
    """Docutils' own nest, so that a few lines can expand to gigabytes."""

    default_priority = Substitutions.default_priority

    def apply(self) -> None:
        definitions = self.document.substitution_defs
        texts = {name.lower(): node.astext() for name, node in definitions.items()}
        added = 0
        for reference in list(self.document.findall(nodes.substitution_reference)):
            text = texts.get(reference["refname"].lower(), reference.astext())
            added += len(text)
            if added > MAX_PAGE_BYTES:
                raise OverflowError
            reference.children = [nodes.Text(text)]


class RstReader(Reader):  # type: ignore[type-arg]
    def get_transforms(self) -> list[type[Transform]]:
        usual = super().get_transforms()
        return [FlatSubstitutions if kind is Substitutions else kind for kind in usual]


def read_markdown(text: str) -> Iterator[Part]:
    return _markdown_parts(SyntaxTreeNode(MARKDOWN.parse(text)))


def read_rst(text: str) -> Iterator[Part]:
    document = publish_doctree(text, reader=RstReader(), settings_overrides=DOCUTILS)
    return _rst_parts(document, 0)


def read_plain(text: str) -> Iterator[Part]:
    """A short line that stands alone before a paragraph, and ends no sentence, is a heading."""
    blocks = re.split(r"\n(?:[ \t]*+\n)++", text.strip("\n"))
    after_heading = False
    for number, block in enumerate(blocks, 1):
        line, underlined = UNDERLINE.subn("", block)
        alone = "\n" not in line and len(line) < LONGEST_HEADING and not line[:1].isspace()
        leads = number < len(blocks) and line[-1:] not in ".:!" and "://" not in line
        # The page's own title may come straight before a heading.
        after_heading = alone and bool(underlined or (leads and (number == 2 or not after_heading)))
        yield Heading(1, line) if after_heading else block


READERS: dict[str, Callable[[str], Iterator[Part]]] = {
    **dict.fromkeys([".md", ".markdown", ".mdx"], read_markdown),
    ".rst": read_rst,
    ".txt": read_plain,
}


def _markdown_parts(parent: SyntaxTreeNode) -> Iterator[Part]:
    for node in parent.children:
        match node.type:
            case "front_matter":
                if title := re.search(r"^title: *(.+)", node.content, re.MULTILINE):
                    yield Heading(0, title[1].strip("\"' "))
            case "heading":
                yield _markdown_heading(node)
            case "paragraph" if not CONTAINER.match(text := _inline(node)):
                yield ALERT.sub("", text)
            case "paragraph":
                yield from read_markdown(_contained(node.children[0].content))
            case "code_block" if _opens_container(node.previous_sibling):
                yield from read_markdown(node.content)
            case "fence" | "code_block":
                yield _code(node.content)
            case "html_block":
                yield unescape(HTML.sub(" ", node.content))
            case "tbody":
                yield from (_row([_inline(cell) for cell in row.children]) for row in node.children)
            case "thead":
                pass
            case _:
                yield from _markdown_parts(node)


def _markdown_heading(node: SyntaxTreeNode) -> Heading:
    text = _inline(node).replace("`", "")
    level = int(node.tag[1])
    if own := OWN_ANCHOR.search(text):
        return Heading(level, text[: own.start()].strip(), own[1])
    return Heading(level, text, re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))  # as GitHub


def _opens_container(node: SyntaxTreeNode | None) -> bool:
    return node is not None and node.type == "paragraph" and bool(CONTAINER.match(_inline(node)))


def _contained(source: str) -> str:
    """What stands in a tab or an admonition of MkDocs or Docusaurus, behind its title."""
    first, *rest = source.split("\n")
    title = first.partition('"')[2].rstrip('" ')
    return "\n".join([title and f"{title}:", *(line for line in rest if not CONTAINER.match(line))])


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            return node.content
        case "code_inline":
            return f"`{node.content}`"
        case "softbreak" | "hardbreak":
            return " "
        case "html_inline":  # more often a <placeholder> than a tag
            return (
                ""
                if re.match(r"</?(?:a|b|br|i|img|kbd|code|su[bp]|span|!--)\b", node.content)
                else node.content
            )
        case "image":
            return ""
    return "".join(map(_inline, node.children))


def _rst_parts(parent: nodes.Element, level: int) -> Iterator[Part]:
    for node in parent.children:
        match node:
            case nodes.section():
                yield from _rst_parts(node, level + 1)
            case nodes.title() if isinstance(parent, nodes.section):
                yield Heading(level, _rst_text(node), next(iter(parent["ids"]), ""))
            case nodes.system_message():
                yield from _unknown_directive(node)
            case nodes.comment() | nodes.substitution_definition() | nodes.target() | nodes.thead():
                pass
            case nodes.literal_block() | nodes.doctest_block():
                yield _code(node.astext())
            case nodes.row():
                yield _row([_rst_text(cell) for cell in node.children])
            case nodes.TextElement() | nodes.option_list_item():
                yield _rst_text(node)
            case nodes.Element() if "system-messages" not in node["classes"]:
                yield from _rst_parts(node, level)


def _rst_text(node: nodes.Node) -> str:
    if isinstance(node, nodes.literal):
        return f"`{node.astext()}`"
    if isinstance(node, nodes.paragraph):
        return "".join(map(_rst_text, node.children))
    return ROLE.sub(lambda role: role[1].strip().lstrip("./"), node.astext())


def _unknown_directive(message: nodes.system_message) -> Iterator[Part]:
    """Sphinx's own, such as `option` or `versionadded`, hold much of a manual's text."""
    for source in message.findall(nodes.literal_block):
        found = DIRECTIVE.match(text := source.astext())
        if found and not found[1].startswith(
            (
                "toctree",
                "auto",
                "index",
                "include",
                "literalinclude",
                "raw",
                "highlight",
                "module",
                "currentmodule",
            )
        ):
            first, _, body = text[found.end() :].partition("\n")
            body = dedent(OPTION.sub("", body))
            yield first if "code" not in found[1] else ""
            yield from [_code(body)] if "code" in found[1] else read_rst(body)


def _row(cells: list[str]) -> str:
    first, *rest = [cell for cell in cells if cell.strip()] or [""]
    return f"{first}: {'; '.join(rest)}" if rest else first


def _code(text: str) -> str:
    """An answer is one line, so each line of code is marked off."""
    return " ".join(f"`{line.strip()}`" for line in text.splitlines() if line.strip())
