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
    """Of one page. What is included only in part is left out."""

    def __init__(self, folder: Path) -> None:
        self.files: set[Path] = set()
        self.missed = 0
        self._root = folder.resolve()
        self._count = 0
        self._characters = 0

    def expanded(self, text: str, chain: list[Path]) -> str:
        """`chain` goes from the page to the file that holds `text`."""
        imports = dict(IMPORT.findall(text))

        def included(found: re.Match[str]) -> str:
            if FRAME.search(found[0]):
                return found[0]
            name = found[found.lastindex or 0]
            if found[0].lstrip().startswith("<"):
                name = imports.get(name, "")
                if not name.endswith((".md", ".mdx")):  # a component, and no text
                    return found[0]
            path = self._find(name, chain[-1].parent)
            if not path or path in chain or IN_PART.search(found[0]):
                self.missed += 1
                return found[0]
            content = self._read(path)
            if not AS_CODE.search(found[0]):
                self.files.add(path)
                content = self.expanded(split_front_matter(content)[1], [*chain, path])
            elif found[0].lstrip().startswith(".."):
                content = ".. code-block::\n\n" + indent(content, "   ")
            else:
                content = fenced(content)
            self._spend(len(found[1]) * content.count("\n"))
            return indent(content, found[1])

        return INCLUDE.sub(included, text)

    def _find(self, name: str, beside: Path) -> Path | None:
        for base in beside, self._root, self._root / "_includes", self._root.parent:
            with_base = base / name.lstrip("/").replace("\0", "")
            path = Path(os.path.realpath(with_base))
            if may_read(path, self._root) and os.path.isfile(path):  # noqa: PTH113 - never raises
                return path
        return None

    def _read(self, path: Path) -> str:
        self._count += 1
        content = page_text(path) or ""
        self._spend(len(content))
        return content

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._count > MAX_INCLUDES or self._characters > MAX_PAGE_BYTES:
            raise OverflowError
