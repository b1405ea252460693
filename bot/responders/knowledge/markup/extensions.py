"""Rules for markdown-it that read the containers and tags of every generator alike."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from .directives import CLOSING_TAG, OPTION, opening_tag
from .tags import TAG

INDENTED = re.compile(r'(?:!!!|\?\?\?\+?) *+([\w-]+)([^"]*+)(?:"(.*)")?|===[!+]* +"(.*)"')
FENCE = re.compile(r"(?::{3,}+|/{3,}+) *+(?:\{?\.?([\w.:-]+)\}?[ |\[]*+(.*?)\]?)?")
SETTING = re.compile(rf"{OPTION.pattern}|(?:type|open|new|select|attrs|name): .*")
NO_TEXT = re.compile(r"\([\w.:/ -]+\)=|\[\[?_?(?:TOC|toc)_?\]\]?|-+8<-+.*|\*\[[^\]]+\]:.*|\{!.*!\}")
SCRIPT = re.compile(
    r"""import (?:[\w*, ]*+(?:\{[^{}]*+\})? *+(?<=from )|[\w, ]*\{[^{}]*+\} from )?["'].*"""
    r"|export (?:const|default|function) [\w ]*+[={(].*+(?:\n.++)*+"
)
LONGEST_TAG = 3000


def extensions_plugin(parser: MarkdownIt) -> None:
    for rule in _indented_container, _fenced_container, _markup_lines:
        ends = ["paragraph", "reference", "blockquote", "list"]
        parser.block.ruler.before("fence", rule.__name__, rule, {"alt": ends})
    parser.inline.ruler.before("html_inline", "tag", _inline_tag)


def _indented_container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Like `!!! note` and `=== "Tab"`."""
    found = INDENTED.fullmatch(_line(state, start))
    if not found or silent:
        return bool(found)
    name, words, title, tab = found.groups("")
    _emit(state, opening_tag(name, title or tab or re.sub(r"\binline( end)?", "", words)))
    first = state.skipEmptyLines(start + 1)
    state.line = start + 1
    if first < end and state.sCount[first] > state.sCount[start]:
        outer = state.blkIndent
        state.blkIndent = min(state.sCount[first], state.sCount[start] + 4)
        state.md.block.tokenize(state, first, end)
        state.blkIndent = outer
    _emit(state, CLOSING_TAG)
    return True


def _fenced_container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line that opens or closes one, like `:::tip` or `///`."""
    found = FENCE.fullmatch(_line(state, start))
    if not found or silent:
        return bool(found)
    name, title = found.groups("")
    state.line = start + 1
    if not name:
        _emit(state, CLOSING_TAG)
        return True
    while state.line < end and SETTING.fullmatch(_line(state, state.line)):
        state.line += 1
    if "." in name:  # a module to document, with its options indented below it
        while state.line < end and state.sCount[state.line] > state.sCount[start]:
            state.line += 1
    else:
        _emit(state, opening_tag(name, title))
    return True


def _markup_lines(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Lines that hold only a tag, a label or an import."""
    begin = state.bMarks[start] + state.tShift[start]
    limit = min(begin + LONGEST_TAG, state.eMarks[end - 1])
    tries = (pattern.match(state.src, begin, limit) for pattern in (TAG, NO_TEXT, SCRIPT))
    found = next(filter(None, tries), None)
    if not found or state.is_code_block(start):
        return False
    last = start + found[0].rstrip().count("\n")
    if state.src[found.end() : state.eMarks[last]].strip():
        return False
    if not silent:
        if found.re is TAG:
            _emit(state, state.env["tags"].html(found, alone=True))
        state.line = last + 1
    return True


def _inline_tag(state: StateInline, silent: bool) -> bool:
    found = TAG.match(state.src, state.pos, min(state.pos + LONGEST_TAG, state.posMax))
    if not found:
        return False
    if not silent:
        _emit(state, state.env["tags"].html(found))
    state.pos = found.end()
    return True


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] : state.eMarks[number]].strip()[:LONGEST_TAG]


def _emit(state: StateBlock | StateInline, html: str) -> None:
    state.push("converted", "", 0).content = html
