"""Reading a sheet of an Excel workbook as a table, and writing a table as a workbook."""

import datetime
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import xlsxwriter

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.workbooks import sheet_names, sheet_rows
from wcs_retrieval.settings import FileOptions
from wcs_retrieval.tables.cells import is_prose
from wcs_retrieval.tables.grid import find_titles, head_of, row_of, unique
from wcs_retrieval.tables.table import Placed, Table, find_column
from wcs_retrieval.tables.values import as_cell

SUMMARY_SHEET = "Label summary"
MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT_BELOW = 10**15
_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def read_workbook(path: Path, options: FileOptions, expected: Sequence[str]) -> Table:
    sheet = _choose_sheet(path, options.sheet, expected)
    grid = partial(sheet_rows, path, sheet)
    titles, header_end = find_titles(grid, options.header, expected, path)
    # Unlike in CSV, a cell to the right of the header is no sign of damage.
    width = max(len(cells) for number, cells in grid() if number >= header_end)
    titles = unique([*titles.values(), *[""] * (width - len(titles))])
    columns = list(titles)

    def rows() -> Iterator[Placed]:
        for number, cells in grid():
            if number > header_end and any(str(one).strip() for one in cells if one is not None):
                yield f"row {number}", row_of(columns, cells, None)

    return Table(columns, rows, sheet=sheet, titles=titles)


def _choose_sheet(path: Path, wanted: str | None, expected: Sequence[str]) -> str:
    sheets = sheet_names(path)
    if wanted is not None:
        fitting = list(filter(None, [find_column(list(sheets), [wanted])]))
    else:
        shown = (name for name in sheets if sheets[name] and name != SUMMARY_SHEET)
        heads = {name: head for name in shown if (head := head_of(sheet_rows(path, name)))}
        if not heads:
            raise WcsError(f"{path} is empty.")
        fitting = [name for name in heads if _holds_texts(heads[name].values(), expected)]
        fitting = fitting or list(heads)
    if len(fitting) != 1:
        problem = f"has no sheet {wanted!r}" if wanted else "has several sheets that may hold texts"
        raise WcsError(f"{path} {problem}. Name one with --sheet: {', '.join(map(repr, sheets))}.")
    return fitting[0]


def _holds_texts(rows: Iterable[list[str]], expected: Sequence[str]) -> bool:
    signs = (
        2 * bool(find_column(row, expected)) + any(is_prose([one]) for one in row) for row in rows
    )
    return sum(signs) > 1


def check_fits(table: Table) -> int:
    """Refuse what a workbook would cut short. Returns the number of rows."""
    count, advice = 0, "Write .csv, .jsonl or .parquet instead."
    for count, (place, row) in enumerate(table.placed(), 1):
        if count >= MAX_ROWS or len(row) > MAX_COLUMNS - 100:
            raise WcsError(f"A sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. {advice}")
        if any(len(str(as_cell(value))) > MAX_CELL_CHARACTERS for value in row.values()):
            raise WcsError(
                f"A workbook's cell holds {MAX_CELL_CHARACTERS:,} characters, and {place} has "
                f"more. {advice}"
            )
    return count


def write_workbook(table: Table, path: Path, summary: Callable[[], list[list[Any]]] | None) -> None:
    """`summary` is called once the rows are written, and gives a second sheet's."""
    settings = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    workbook = xlsxwriter.Workbook(path, settings)
    styles = {kind: workbook.add_format({"num_format": how}) for kind, how in _DATE_FORMATS.items()}

    def add_sheet(name: str, rows: Iterable[Iterable[Any]], width: int) -> None:
        sheet = workbook.add_worksheet(name)
        sheet.set_column(0, width - 1, 20)
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(rows):
            for column, value in enumerate(map(as_cell, cells)):
                _write_cell(sheet, styles, row, column, value)

    titles = [table.titles.get(column, column) for column in table.columns]
    rows = (map(row.get, table.columns) for row in table.rows())
    add_sheet((table.sheet or "Texts")[:31], chain([titles], rows), len(titles))
    if summary:
        add_sheet(SUMMARY_SHEET, summary(), 3)
    try:
        workbook.close()
    except xlsxwriter.exceptions.XlsxFileError as error:
        raise WcsError(f"Cannot write the workbook ({error}).") from error


def _write_cell(sheet: Any, styles: dict[Any, Any], row: int, column: int, value: Any) -> None:
    """Whatever Excel could not hold exactly is written as text, and text is never a formula."""
    kind = next((kind for kind in styles if isinstance(value, kind)), None)
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float) or (isinstance(value, int | Decimal) and _is_exact(value)):
        if not math.isnan(value):
            sheet.write(row, column, value if math.isfinite(value) else str(value))
    elif kind and _is_held(value):
        is_day = kind is datetime.datetime and value.time() == datetime.time()
        sheet.write_datetime(row, column, value, styles[datetime.date if is_day else kind])
    elif value is not None and (text := str(value).encode(errors="backslashreplace").decode()):
        sheet.write_string(row, column, text)


def _is_exact(number: int | Decimal) -> bool:
    return -_EXACT_BELOW < number < _EXACT_BELOW and Decimal(f"{float(number):.15g}") == number


def _is_held(moment: object) -> bool:
    """Excel has no time zones, and no dates before 1900."""
    is_early = isinstance(moment, datetime.date) and moment.year <= 1900
    return not (is_early or getattr(moment, "tzinfo", None))
