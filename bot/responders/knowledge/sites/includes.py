"""Puts the files that a page includes into it, if they are inside the docs folder."""

import os
import re
from pathlib import Path
from textwrap import indent

from ..markup.code import fenced
from ..markup.front_matter import split_front_matter
from ..markup.parts import MAX_PAGE_BYTES
from .folder import may_read, page_text

FILE = r"""["']?([^\s"'{}<>]{1,200})["']?"""
OPTIONS = r"(?:\n[ \t]*+:.*)*"
FORMS = (
    rf"\.\. (?:literal|md)?include:: +{FILE}{OPTIONS}",
    rf"(?:`{{3,}}|:{{3,}})\{{(?:literal)?include\}} +{FILE}{OPTIONS}\s*(?:`{{3,}}|:{{3,}})",
    rf"-+8<-+ +{FILE}",
    rf"\{{! *{FILE} *!\}}",
    rf"\{{(?:%-?|\{{[<%#]) *(?:include[\w-]*|readfile) +(?:\w+=)?{FILE}[^{{}}\n]*\}}\}}?",
    r"<([A-Z]\w*+)[^<>\n]*/>",
)
INCLUDE = re.compile(rf"^([ \t]*+)(?:{'|'.join(FORMS)})[ \t]*$", re.MULTILINE)
IMPORT = re.compile(rf"^import (\w+) from {FILE}", re.MULTILINE)
AS_CODE = re.compile(r"literalinclude|\n *:(?:code|literal):")
IN_PART = re.compile(r"[: ](?:(?:start|end)(?:-\w+)?|lines|pyobject)[:=]")
FRAME = re.compile(r"""\scontent=["']""")  # the file only frames the text that the tag holds
MAX_INCLUDES = 500


class Includes:
    """Expands the includes of one page. One that takes only a part of a file is missed."""

    def __init__(self, folder: Path) -> None:
        self.files: set[Path] = set()
        self.missed = 0
        self._root = folder.resolve()
        self._count = 0
        self._characters = 0

    def expanded(self, text: str, chain: list[Path]) -> str:
        """`chain` goes from the page to the file that holds `text`."""
        imports = dict(IMPORT.findall(text))
        return INCLUDE.sub(lambda found: self._included(found, imports, chain), text)

    def _included(self, found: re.Match[str], imports: dict[str, str], chain: list[Path]) -> str:
        line = found[0]
        margin = found[1]
        name = found[found.lastindex or 0]
        if FRAME.search(line):
            return line
        if line.lstrip().startswith("<"):
            name = imports.get(name, "")
            if not name.endswith((".md", ".mdx")):  # a component, and no text
                return line
        path = self._find(name, chain[-1].parent)
        if not path or path in chain or IN_PART.search(line):
            self.missed += 1
            return line
        self._count += 1
        content = page_text(path) or ""
        self._spend(len(content))
        if not AS_CODE.search(line):
            self.files.add(path)
            content = self.expanded(split_front_matter(content)[1], [*chain, path])
        elif line.lstrip().startswith(".."):
            content = ".. code-block::\n\n" + indent(content, "   ")
        else:
            content = fenced(content)
        self._spend(len(margin) * content.count("\n"))
        return indent(content, margin)

    def _find(self, name: str, beside: Path) -> Path | None:
        for base in beside, self._root, self._root / "_includes", self._root.parent:
            with_base = base / name.lstrip("/").replace("\0", "")
            path = Path(os.path.realpath(with_base))
            if may_read(path, self._root) and os.path.isfile(path):  # noqa: PTH113 - never raises
                return path
        return None

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._count > MAX_INCLUDES or self._characters > MAX_PAGE_BYTES:
            raise OverflowError
