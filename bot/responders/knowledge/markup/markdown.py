"""Renders Markdown as HTML. The markup that generators add is dropped, and its prose is kept."""

import re
from collections.abc import Sequence
from html import escape
from itertools import dropwhile
from typing import Any

from docutils.nodes import make_id
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from .directives import CODE, CODE_ROLES, OPTION, code_element, container, role_text
from .extensions import extensions_plugin
from .front_matter import split_front_matter
from .parts import UNKNOWN
from .rst import render_rst
from .tags import TAG, Tags

HIGHLIGHT = re.compile(
    r"^([ \t]*+)\{(?:\{[<%]|%-?) *+(?:/ *|end)?(?:highlight|code-?block)\b *+(\w*).*\}[ \t]*$",
    re.MULTILINE,
)
CODE_TAB = re.compile(
    r'^([ \t]*+)(\{\{< *tab (?![^\n]{0,200}text=)[^\n]{0,200}lang="(\w+)"[^\n]{0,200}>\}\})\n'
    r"((?:(?![^\n]*(?:```|\{\{< */?tab))[^\n]*+\n)++)(?=[ \t]*+\{\{< */tab)",
    re.MULTILINE,
)
CODE_MARK = re.compile(
    r"^[ \t]*+(?:#|//) highlight-(?:next-line|start|end)\n| (?:#|//) \(\d+\)!$", re.MULTILINE
)
COMPUTED_LINK = re.compile(r"\]\([^()\s{]{0,200}\{[{%][^()\n]{0,300}\)")
ALERT = re.compile(r"^([ \t]*+> *)\[!(\w+)\][+-]?", re.MULTILINE)
SHORTCODE = re.compile(r"\{\{[<%].{1,200}?[>%]\}\}|\{\{ *site\.[\w. ]{1,80}\}\}")
RAW = re.compile(r"\{%-? *(?:end)?raw *-?%\}")
DIRECTIVE = re.compile(r"\{([\w:-]+)\}(.*)")
OWN_ANCHOR = re.compile(r"\{(?::? ?|/\* ?)#([\w.:-]+)[^{}]*\}$")
ELEMENT = re.compile(r"<([a-z][\w-]*)")
NEVER_CLOSED = {"a", "br", "col", "dd", "dt", "hr", "img", "li", "p", "td", "th", "tr", "wbr"}
VERBATIM = re.compile(r"<(?:pre|code|script|style|!--)")
FENCE_IN_HTML = re.compile(r">\n(?=[ \t]*+```)")
DIAGRAMS = {"mermaid", "plantuml", "graphviz", "dot", "goat", "math"}


def render_markdown(text: str, *, mdx: bool = False) -> str:
    settings, body = split_front_matter(text)
    body = HIGHLIGHT.sub(r"\1```\2", body)
    body = CODE_TAB.sub(r"\1\2\n\1```\3\n\4\1```\n", body)
    body = FENCE_IN_HTML.sub(">\n\n", body)
    body = COMPUTED_LINK.sub("]()", body)
    body = ALERT.sub(lambda alert: f"{alert[1]}{alert[2].capitalize()}:", body)
    tags = Tags(body)
    has_components = any(name.istitle() or name == "TabItem" for name in tags.paired)
    parser = MDX if mdx or has_components else COMMONMARK
    title = f"<h1>{escape(settings['title'])}</h1>" if settings.get("title") else ""
    return title + str(parser.render(body, {"tags": tags, "parser": parser, "anchors": set()}))


class Renderer(RendererHTML):
    """Each method renders the token of its name."""

    def heading_open(self, tokens: Sequence[Token], at: int, _: Any, env: EnvType) -> str:
        inline = tokens[at + 1]
        if own := OWN_ANCHOR.search(inline.content):
            anchor = own[1]
        elif TAG.search(inline.content):
            anchor = ""
        else:
            children = (child for child in inline.children or () if child.type != "image")
            anchor = _agreed_anchor("".join(child.content for child in children))
        if anchor in env["anchors"]:  # each generator numbers a repeat in its own way
            anchor = ""
        env["anchors"].add(anchor)
        return f'<{tokens[at].tag} id="{anchor}">'

    def fence(self, tokens: Sequence[Token], at: int, _: Any, env: EnvType) -> str:
        info = tokens[at].info.strip()
        content = tokens[at].content
        if directive := DIRECTIVE.match(info):
            return _directive(directive[1], directive[2].strip(), content, env)
        language = info.partition(" ")[0]
        if language == "mdx-code-block":
            return str(env["parser"].render(content, env))
        if language in DIAGRAMS:
            return ""
        code = code_element(_without_tags(CODE_MARK.sub("", content)), language)
        if title := re.search(r'\b(?:title|tab)="([^"]+)"|\[([^\]]+)\]$', info):
            return container("tab", title[1] or title[2], code)
        return code

    def code_inline(self, tokens: Sequence[Token], at: int, *_: Any) -> str:
        return f"<code>{escape(_without_tags(tokens[at].content))}</code>"

    def html_block(self, tokens: Sequence[Token], at: int, _: Any, env: EnvType) -> str:
        content = tokens[at].content
        if VERBATIM.search(content):
            return content
        return str(env["parser"].renderInline(content, env))

    def html_inline(self, tokens: Sequence[Token], at: int, _: Any, env: EnvType) -> str:
        """A tag that is never closed is a <placeholder>."""
        content = tokens[at].content
        element = ELEMENT.match(content)
        if not element or element[1] in NEVER_CLOSED or re.search("=|/>", content):
            return content
        return content if element[1] in env["tags"].paired else escape(content)

    def converted(self, tokens: Sequence[Token], at: int, *_: Any) -> str:
        return tokens[at].content

    def role(self, tokens: Sequence[Token], at: int, *_: Any) -> str:
        text = escape(role_text(tokens[at].content))
        return f"<code>{text}</code>" if CODE_ROLES.fullmatch(tokens[at].meta["name"]) else text


def _directive(name: str, argument: str, content: str, env: EnvType) -> str:
    """Renders a MyST directive, which is written like a block of code."""
    if name == "eval-rst":
        return render_rst(content)
    lines = split_front_matter(content)[1].split("\n")
    body = "\n".join(dropwhile(OPTION.fullmatch, lines))
    if CODE.fullmatch(name) or name in ("r", "python", "bash"):
        return code_element(body, argument)
    return container(name, argument, env["parser"].render(body, env))


def _without_tags(code: str) -> str:
    return SHORTCODE.sub(UNKNOWN, RAW.sub("", code))


def _agreed_anchor(heading: str) -> str:
    """Empty unless GitHub's rule, Python-Markdown's and Docutils' give the same."""
    bare = re.sub(r"[^\w -]", "", heading.lower())
    anchors = {bare.replace(" ", "-"), re.sub(r"[ -]+", "-", bare.strip()), make_id(heading)}
    return anchors.pop() if len(anchors) == 1 else ""


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", renderer_cls=Renderer).enable(["table", "strikethrough"])
    for plugin in deflist_plugin, footnote_plugin, myst_role_plugin, extensions_plugin:
        parser.use(plugin)
    parser.add_render_rule("myst_role", Renderer.role)
    return parser


COMMONMARK = _parser()
MDX = _parser().disable("code")  # what is indented there is the content of a component
