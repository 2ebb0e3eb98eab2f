"""Writing a table to a file, in the format that its name ends in, or to standard output."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from more_itertools import chunked

from wcs_retrieval.base.atomic import atomic_file
from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.tables.table import Row, Table
from wcs_retrieval.tables.values import as_cell, as_json, guarded

if TYPE_CHECKING:
    import pyarrow as pa

_FORMATS = ("csv", "tsv", "xlsx", "jsonl", "json", "parquet")
_ROW_GROUP = 16_384


def check_output(target: Path, *inputs: Path) -> None:
    for source in inputs:
        same = target.exists() and source.exists() and target.samefile(source)
        if same or target.resolve().is_relative_to(source.resolve()):
            raise WcsError(f"Writing {target} would change the input, {source}. Name another file.")


def output_format(target: Path) -> str:
    if (file_format := target.suffix.lower()[1:]) not in _FORMATS:
        raise WcsError(f"Cannot write {target}. End its name in .{', .'.join(_FORMATS)}.")
    return file_format


def check_writable(table: Table, file_format: str | None) -> int:
    """Read every row, so that a bad one is reported before slow work. Returns their number."""
    if file_format != "xlsx":
        return sum(1 for _ in table.rows())
    from wcs_retrieval.tables.workbook import check_fits

    return check_fits(table)


def write_table(
    table: Table, target: Path, summary: Callable[[], list[list[Any]]] | None = None
) -> None:
    """A workbook gets the rows of `summary` as a second sheet."""
    if (file_format := output_format(target)) == "parquet":
        schema = table.schema or infer_schema(table)
        write_parquet(_arrow_batches(table, schema), schema, target)
        return
    with atomic_file(target) as path:
        if file_format == "xlsx":
            from wcs_retrieval.tables.workbook import write_workbook

            write_workbook(table, path, summary)
            return
        # Excel reads a CSV as UTF-8 only after a byte order mark, which other programs trip over.
        from_windows = table.sheet or (table.encoding or "utf-8") != "utf-8"
        encoding = "utf-8-sig" if from_windows and file_format in ("csv", "tsv") else "utf-8"
        with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
            _write_text(table, file, file_format)


def print_table(table: Table, file_format: str) -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    _write_text(table, sys.stdout, file_format)


def _write_text(table: Table, file: TextIO, file_format: str) -> None:
    if file_format == "jsonl":
        file.writelines(as_json(row) + "\n" for row in table.rows())
    elif file_format == "json":
        file.write("[")
        file.writelines(f"{',' * bool(n)}\n{as_json(row)}" for n, row in enumerate(table.rows()))
        file.write("\n]\n")
    else:
        writer = csv.writer(file, delimiter="\t" if file_format == "tsv" else ",")
        titles = [guarded(table.titles.get(column, column)) for column in table.columns]
        lines = ([guarded(as_cell(row.get(key))) for key in table.columns] for row in table.rows())
        # Making the first row may refuse the input, and then not even a header should appear.
        writer.writerows([titles, *islice(lines, 1)])
        writer.writerows(lines)


def _arrow_batches(table: Table, schema: "pa.Schema") -> Iterator[Any]:
    """Columns that came from Arrow are copied as they are, since Python lacks some of its types."""
    import pyarrow as pa

    rows = table.rows()
    if not table.batches:
        yield from (_columns(part, table.columns) for part in chunked(rows, _ROW_GROUP))
        return
    for batch in table.batches():
        part, added = list(islice(rows, len(batch))), list(schema)[batch.num_columns :]
        yield batch.columns + [pa.array([row[one.name] for row in part], one.type) for one in added]
    next(rows, None)  # Its source may have work to finish.


def infer_schema(table: Table) -> "pa.Schema":
    """The types that hold every row of a table that declares none."""
    import pyarrow as pa

    schema = pa.schema([(column, pa.null()) for column in table.columns])
    try:
        for rows in chunked(table.rows(), _ROW_GROUP):
            found = pa.table(_columns(rows, table.columns)).schema
            schema = pa.unify_schemas([schema, found], promote_options="permissive")
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise WcsError(
            f"Parquet needs one type for each column ({first_line(error)}). Write .jsonl instead."
        ) from error
    return schema


def write_parquet(batches: Iterable[Any], schema: "pa.Schema", target: Path, **how: Any) -> None:
    """Each batch is a list or a dictionary of columns. `how` goes to pyarrow's writer."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with (
        atomic_file(target) as path,
        path.open("wb") as file,
        pq.ParquetWriter(file, schema, **how) as writer,
    ):
        for batch in batches:
            writer.write_table(pa.table(batch, schema=schema))


def _columns(rows: list[Row], names: Sequence[str]) -> dict[str, list[Any]]:
    return {name: [row.get(name) for row in rows] for name in names}
