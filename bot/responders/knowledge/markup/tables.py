"""Pairs each cell of a table with the name of its column."""

from collections.abc import Iterator

from lxml.html import HtmlElement

MAX_COLUMNS = 50


def named_cells(table: HtmlElement) -> Iterator[list[tuple[str, HtmlElement]]]:
    """Yields each row below the header. A cell that spans columns has all their names."""
    names: dict[int, str] = {}
    in_head = True
    for row, cells in _grid(table):
        in_head = in_head and bool(row.xpath("parent::thead") or row.find("td") is None)
        if in_head:
            for column, cell in cells.items():
                name = " ".join(cell.text_content().split())
                if name != names.get(column):
                    names[column] = f"{names.get(column, '')} {name}".strip()
            continue
        spanned: dict[HtmlElement, dict[str, None]] = {}
        for column, cell in sorted(cells.items()):
            spanned.setdefault(cell, {})[names.get(column, "")] = None
        yield [(", ".join(filter(None, own)), cell) for cell, own in spanned.items()]


def _grid(table: HtmlElement) -> Iterator[tuple[HtmlElement, dict[int, HtmlElement]]]:
    """Each row, with the cell that covers each column."""
    covering: dict[int, tuple[HtmlElement, int]] = {}  # with the row at which it ends
    for number, row in enumerate(table.xpath("tr | */tr")):
        covering = {column: held for column, held in covering.items() if held[1] > number}
        free = (column for column in range(MAX_COLUMNS) if column not in covering)
        for cell in row.xpath("td | th"):
            for _, column in zip(range(_span(cell, "colspan")), free, strict=False):
                covering[column] = cell, number + _span(cell, "rowspan")
        yield row, {column: cell for column, (cell, _) in covering.items()}


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "")
    return max(1, int(value)) if value.isdecimal() and len(value) < 3 else 1
