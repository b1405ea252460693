"""The HTML that stands for a directive, shortcode or component, going by its name."""

import re
from html import escape

NO_TEXT = re.compile(
    r"toctree|toc|contents|sectnum|index|meta|auto\w+|(?:literal)?include|raw|highlight|math"
    r"|(?:py:)?(?:current)?module|program|image|figure|video|youtube|mermaid|graphviz|(?:di)?graph"
    r"|(?:plant)?uml|plot|comment|todo|tabularcolumns|test(?:setup|cleanup|output)|\w+author"
)
CODE = re.compile(r"code|code-?block|code-cell|code-tab|sourcecode|doctest|testcode|prompt")
NOTES = re.compile(r"note|tip|hint|info|warning|caution|danger|important|attention|error")
WORDINGS = {
    "versionadded": "New in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
    "seealso": "See also",
}
LAYOUT = re.compile(r"only|container|grid(?:-item)?|tab-set|div|rst-class|cssclass")
CODE_ROLES = re.compile(r"(?:\w+:)?(?:command|file|samp|option|envvar|func|meth|class|mod|code)")
OPTION = re.compile(r"[ \t]*:[\w-]+:(?: .*)?")
CLOSING_TAG = "</details>"


def opening_tag(name: str, title: str) -> str:
    """Opens the element that stands for a note, a tab or any other container."""
    name = name.lower()
    title = title.strip()
    if NO_TEXT.fullmatch(name):
        return '<details role="navigation">'
    if NOTES.fullmatch(name) and title.lower() != name:
        title = f"{name.capitalize()}: {title}" if title else name.capitalize()
    elif name in WORDINGS:
        title = f"{WORDINGS[name]} {title}"
    elif LAYOUT.fullmatch(name):
        title = ""
    kind = name if NOTES.fullmatch(name) else ""
    return f'<details class="{kind}"><summary>{escape(title)}</summary>'


def container(name: str, title: str, content: str) -> str:
    return opening_tag(name, title) + content + CLOSING_TAG


def code_element(code: str, language: str) -> str:
    return f'<pre class="language-{escape(language)}">{escape(code)}</pre>'


def role_text(content: str) -> str:
    """What a role such as ref shows, of `title <target>` or of `~module.name`."""
    title, bracket, _ = content.rpartition(" <")
    if bracket and content.endswith(">"):
        return title
    if re.match(r"~\.?\w", content):
        return content.rpartition(".")[2].lstrip("~")
    return content.lstrip("!")
