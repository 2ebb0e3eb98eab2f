"""CSV, TSV, JSON Lines and Parquet files as a stream of rows, none of them ever dropped."""

import csv
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mean, median_low
from typing import TYPE_CHECKING, Any

from wcs_retrieval.errors import WcsError, first_line
from wcs_retrieval.files.text import encoding_of, open_text
from wcs_retrieval.progress import log

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]
Skip = Callable[[str, str], None]

MAX_RECORD_CHARACTERS = 50_000_000
_SEPARATORS = ",;\t|"
_HEADER_SEARCH_ROWS = 50
_TITLE_ROWS = 3


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Callable[[], Iterator[Row]]  # each call reads from the start
    schema: "pa.Schema | None" = None
    from_windows: bool = False


def find_column(columns: Sequence[str], wanted: Sequence[str]) -> str | None:
    """The first wanted name that is a column, in any letter case."""
    folded = {_fold(column): column for column in reversed(columns)}
    found = (name if name in columns else folded.get(_fold(name)) for name in wanted)
    return next((column for column in found if column is not None), None)


def read_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def rows() -> Iterator[Row]:
        try:
            with path.open("rb") as file:
                reader = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
                for batch in reader.iter_batches(1024):
                    yield from batch.to_pylist()
        except pa.ArrowException as error:
            raise WcsError(f"{path} is damaged ({first_line(error)}).") from error

    try:
        with path.open("rb") as file:
            schema = pq.read_schema(file)
    except pa.ArrowException as error:
        raise WcsError(f"{path} is not a whole Parquet file ({first_line(error)}).") from error
    return Table(schema.names, rows, schema)


def read_json_lines(path: Path) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(read_lines(path), 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise WcsError(f"{path}, line {number}: not one JSON object ({error}).") from error
            if not isinstance(row, dict | str):
                raise WcsError(f'{path}, line {number}: expected an object like {{"text": "..."}}.')
            yield row if isinstance(row, dict) else {"text": row}

    return Table(list(dict.fromkeys(key for row in rows() for key in row)), rows)


def read_lines(path: Path, newline: str | None = None) -> Iterator[str]:
    with open_text(path, newline) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_CHARACTERS), ""), 1):
            if len(line) == MAX_RECORD_CHARACTERS:
                raise WcsError(f"{path}, line {number}: over {MAX_RECORD_CHARACTERS:,} characters.")
            yield line


def read_delimited(path: Path, expected: Sequence[str], skip: Skip | None = None) -> Table:
    """`expected` holds likely column names, which tell the header from a title above it.

    A malformed record is an error, unless `skip` is there to hear of its place and fault.
    """
    separator, header_number, header = _find_header(path, expected)
    columns = _unique(header)
    if header_number:
        log.info(f"Reading {path} from its header, in row {header_number + 1}.")

    def rows() -> Iterator[Row]:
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
                    yield dict(zip(columns, cells + [""] * len(columns), strict=False))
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


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or `name_2` and so on if that is taken."""
    names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _fold(name: str) -> str:
    return name.strip().casefold().replace(" ", "_")
