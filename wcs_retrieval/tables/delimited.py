"""CSV and TSV files, with whatever separator and titles a spreadsheet gave them."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import mean, median_low

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.progress import log
from wcs_retrieval.base.text_files import MAX_RECORD_CHARACTERS, encoding_of, read_lines
from wcs_retrieval.tables.table import Placed, Skip, Table, find_column, free_name

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_ROWS = 50
_TITLE_ROWS = 3


def read_delimited(path: Path, expected: Sequence[str], skip: Skip | None = None) -> Table:
    separator, header_number, header = _find_header(path, expected)
    columns = _unique(header)
    if header_number:
        log.info(f"Reading {path} from its header, in row {header_number + 1}.")

    def rows() -> Iterator[Placed]:
        for line, cells in islice(_records(path, separator), header_number + 1, None):
            if cells is None:
                fault = "a quote inside a quoted cell must be written twice"
            elif len(columns) > 1 and "".join(cells[len(columns) :]).strip():
                fault = (
                    f"{len(cells)} cells under {len(columns)} columns; "
                    f"a text that holds {separator!r} needs quotes around it"
                )
            else:
                if cells == [""] or "".join(cells).strip():
                    # With one column, a separator can only be part of the text.
                    cells = cells if len(columns) > 1 else [separator.join(cells)]
                    padded = cells + [""] * len(columns)
                    yield f"line {line}", dict(zip(columns, padded, strict=False))
                continue
            if not skip:
                raise WcsError(f"{path}, line {line}: {fault}.")
            skip(f"line {line}", fault)

    return Table(columns, rows, from_windows=encoding_of(path) != "utf-8")


def _records(
    path: Path, separator: str, strict: bool = True
) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's first line, and its cells, or None if a stray quote spoils them."""
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    reader = csv.reader(read_lines(path, newline=""), delimiter=separator, strict=strict)
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Past its first line, an open quote may have swallowed good records.
            if reader.line_num > line or "end of data" in str(error):
                raise WcsError(f"{path}, line {line}: a quote is not closed properly.") from error
            yield line, None


def _find_header(path: Path, expected: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, and the header's row number and cells."""
    candidates = []
    for separator in ("\t" if path.suffix.lower() == ".tsv" else "") + _SEPARATORS:
        records = islice(_records(path, separator, strict=False), _HEADER_SEARCH_ROWS)
        head = {n: row for n, (_, row) in enumerate(records) if row and "".join(row).strip()}
        if not head:
            raise WcsError(f"{path} is empty.")
        filled = {n: sum(bool(cell.strip()) for cell in cells) for n, cells in head.items()}
        first = next(iter(head))
        usual = median_low(filled.values())
        # One cell may be empty, as pandas leaves the one over its index.
        wide = next(n for n in head if filled[n] >= max(min(usual, 2), usual - 1))
        # Only titles may stand above the header: a full row up there would be lost.
        named = [n for n, cells in head.items() if find_column(cells, expected)]
        named = [n for n in named if n <= max(wide, first + _TITLE_ROWS * (filled[first] == 1))]
        number = wide if wide in named or not named else named[0]
        below = [len(cells) == len(head[number]) for n, cells in head.items() if n >= number]
        regular = mean(below) if len(head[number]) > 1 else 0.5
        candidates.append(((bool(named), regular), separator, number, head[number]))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _unique(header: Sequence[str]) -> list[str]:
    columns: dict[str, None] = {}
    for name in header:
        columns[free_name(name, columns)] = None
    return list(columns)
