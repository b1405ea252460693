"""The headings and blocks that a page is read into."""

from dataclasses import dataclass

MAX_PAGE_BYTES = 1_000_000
MAX_HTML_BYTES = 5_000_000
UNKNOWN = "…"  # stands for a value that only the site's generator has


@dataclass(frozen=True)
class Heading:
    level: int
    text: str
    anchor: str = ""


@dataclass(frozen=True)
class Block:
    """A paragraph, a table's row, or code."""

    text: str
    labels: tuple[str, ...] = ()  # of the tabs, notes and terms that it stands under
    code: bool = False
    warning: bool = False
    shown: str = ""  # code as the page shows it, with its prompts and its output


Part = Heading | Block
