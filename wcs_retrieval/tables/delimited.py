"""CSV and TSV files, with whatever separator a spreadsheet gave them."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import Any

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.files import MAX_RECORD_CHARACTERS, encoding_of, read_lines
from wcs_retrieval.settings import FileOptions
from wcs_retrieval.tables.grid import Numbered, find_titles, head_of, row_of
from wcs_retrieval.tables.header import HEAD_ROWS, first_full_row
from wcs_retrieval.tables.table import Placed, Skip, Table, find_column

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n?', re.IGNORECASE)


@dataclass(frozen=True)
class _Dialect:
    path: Path
    encoding: str
    separator: str = ","
    declared: bool = False  # in a first line such as sep=;
    quoted: bool = True
    split: bool = True  # with one column, a separator can only be part of the text

    def records(self, strict: bool = True) -> Iterator[tuple[int, int, list[str] | None]]:
        """Each record's row, first line and cells, which are None if a quote spoils them."""
        csv.field_size_limit(MAX_RECORD_CHARACTERS)
        lines = read_lines(self.path, self.encoding, newline="")
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=self.separator, strict=strict, quoting=quoting)
        row = len(list(islice(reader, self.declared)))
        while True:
            row, line = row + 1, reader.line_num + 1
            try:
                cells = next(reader)
                yield row, line, cells if self.split or not cells else [self.separator.join(cells)]
            except StopIteration:
                return
            except csv.Error as error:
                # Past its first line, an open quote may have swallowed good records.
                if reader.line_num > line or "end of data" in str(error):
                    message = f"{self.path}, line {line}: a quote is not closed properly."
                    raise WcsError(message) from error
                yield row, line, None

    def rows(self) -> Iterator[Numbered]:
        return ((row, cells or []) for row, _, cells in self.records(strict=False))


def read_delimited(
    path: Path, options: FileOptions, expected: Sequence[str], skip: Skip | None
) -> Table:
    dialect = _find_dialect(
        _Dialect(path, options.encoding or encoding_of(path)), options, expected
    )
    titles, header_end = find_titles(dialect.rows, options.header, expected, path)
    columns, dialect = list(titles), replace(dialect, split=len(titles) > 1)

    def rows() -> Iterator[Placed]:
        for row, line, cells in dialect.records():
            if row <= header_end:
                continue
            if cells is None:
                fault = "a quote inside a quoted cell must be written twice"
            elif "".join(cells[len(columns) :]).strip():
                fault = (
                    f"{len(cells)} cells under {len(columns)} columns; a text that holds "
                    f"{dialect.separator!r} needs quotes, or else --header must name the header"
                )
            else:
                if cells == [""] or "".join(cells).strip().strip(dialect.separator):
                    yield f"line {line}", row_of(columns, cells, "")
                continue
            if not skip:
                raise WcsError(f"{path}, line {line}: {fault}.")
            skip(f"line {line}", fault)

    return Table(columns, rows, encoding=dialect.encoding, titles=titles)


def _find_dialect(dialect: _Dialect, options: FileOptions, expected: Sequence[str]) -> _Dialect:
    if declared := _DECLARED.fullmatch(next(read_lines(dialect.path, dialect.encoding), "")):
        dialect = replace(dialect, separator=declared[1], declared=True)
    else:
        separators = "\t" * (options.format == "tsv") + _SEPARATORS
        tried = [replace(dialect, separator=separator) for separator in separators]
        dialect = max(tried, key=lambda one: _fit(one, expected))
        if options.header == range(0) and _fit(dialect, expected)[1] < 1:
            return replace(tried[0], split=False)
    return replace(dialect, quoted=dialect.separator != "\t" or _is_quoted(dialect))


def _fit(dialect: _Dialect, expected: Sequence[str]) -> tuple[bool, float]:
    """Whether a separator sets a likely column name apart, and how evenly it splits the rows."""
    plain = replace(dialect, quoted=False)
    fits = [(False, 0.0)]
    for one in (dialect, plain) if dialect.separator == "\t" else (dialect,):
        if head := head_of(islice(one.rows(), 2 * HEAD_ROWS)):
            named = [number for number, cells in head.items() if find_column(cells, expected)]
            start = min(named, default=first_full_row(head))
            width = len(head[start])
            even = mean(len(cells) == width for number, cells in head.items() if number >= start)
            fits.append((bool(named), even if width > 1 else 0.5))
    return max(fits)


def _is_quoted(dialect: _Dialect) -> bool:
    """Spreadsheets quote cells in TSV as in CSV. Most other programs write quotes as they are."""
    plain = replace(dialect, quoted=False)
    head = head_of(plain.rows())
    start = first_full_row(head) if head else 0
    width, lines = len(head.get(start, [])), 0
    for row, cells in plain.rows():
        if row >= start and cells and len(cells) != width:
            return True  # A cell holds a tab or a line break.
        lines += 1
    try:
        spoiled = [cells is None for _, _, cells in dialect.records()]
    except WcsError:
        return False
    return not any(spoiled) and (width == 1 or len(spoiled) == lines)
