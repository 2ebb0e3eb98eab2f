"""A table from rows of cells, as CSV files and workbooks hold them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.progress import log
from wcs_retrieval.tables.header import HEAD_ROWS, Head, header_rows
from wcs_retrieval.tables.table import Row, free_name

Numbered = tuple[int, list[Any]]


def head_of(rows: Iterable[Numbered]) -> Head:
    texts = ((n, ["" if cell is None else str(cell).strip() for cell in row]) for n, row in rows)
    return dict(islice(((number, cells) for number, cells in texts if any(cells)), HEAD_ROWS))


def find_titles(
    rows: Callable[[], Iterator[Numbered]],
    given: range | None,
    expected: Sequence[str],
    where: object,
) -> tuple[dict[str, str], int]:
    """The header's own title for each column, by a unique name, and the header's last row."""
    if not (head := head_of(rows())):
        raise WcsError(f"{where} is empty.")
    header = header_rows(head, expected, where) if given is None else given
    if not header:
        width = max(len(cells) for cells in head.values())
        names = [f"column_{n + 1}" for n in range(width)] if width > 1 else ["text"]
        return {name: name for name in names}, 0
    if given is None and list(header) != [min(head)]:
        place = f"rows {header[0]} to {header[-1]}" if header[1:] else f"row {header[0]}"
        log.info(f"Reading {where} from its header, in {place}. --header changes that.")
    cells = next((cells for number, cells in rows() if number == header[0]), [])
    if not any(cells):
        raise WcsError(f"Row {header[0]} of {where} is empty. Give --header another number.")
    return unique("" if cell is None else str(cell) for cell in cells), header[-1]


def unique(titles: Iterable[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for title in titles:
        columns[free_name(title, columns)] = title
    return columns


def row_of(columns: Sequence[str], cells: list[Any], blank: str | None) -> Row:
    return dict(zip_longest(columns, cells[: len(columns)], fillvalue=blank))  # type: ignore[arg-type]
