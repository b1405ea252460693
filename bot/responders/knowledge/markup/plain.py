"""Renders plain text as HTML."""

import re
from html import escape

from .code import CONTINUED, PROMPT
from .directives import code_element

UNDERLINE = re.compile(r"\n *+[=~*-]{3,}+ *+$")
INDENTED = re.compile(r"^(?:  |\t)", re.MULTILINE)
BULLET = re.compile(r"\s*(?:[*-]|\d+[.)]) ")
LONGEST_HEADING = 100


def render_plain(text: str) -> str:
    """A short line that stands alone before a paragraph, and ends no sentence, is a heading."""
    blocks = re.split(r"\n(?:[ \t]*+\n)++", text.strip("\n"))
    elements = []
    is_heading = False
    for number, block in enumerate(blocks, 1):
        # Only the page's own title may come straight before a heading.
        may_be_heading = number == 2 or not is_heading
        line, underlined = UNDERLINE.subn("", block)
        is_code = _is_code(line)
        alone = "\n" not in line and len(line) < LONGEST_HEADING and not is_code
        leads = number < len(blocks) and line[-1:] not in ".:!" and "://" not in line
        is_heading = alone and (underlined > 0 or (leads and may_be_heading))
        if is_heading:
            elements.append(f"<h1>{escape(line)}</h1>")
        else:
            elements.append(code_element(block, "") if is_code else f"<p>{escape(block)}</p>")
    return "".join(elements)


def _is_code(block: str) -> bool:
    if PROMPT.match(block.lstrip()) or CONTINUED.search(block):
        return True
    is_prose = BULLET.match(block) or block.rstrip().endswith((".", "!", "?"))
    return bool(INDENTED.search(block)) and not is_prose
