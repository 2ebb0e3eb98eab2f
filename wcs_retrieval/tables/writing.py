"""Writing rows as CSV, TSV, JSON Lines or Parquet, to a file or to standard output."""

import csv
import datetime
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from more_itertools import chunked

from wcs_retrieval.base.atomic import atomic_file
from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.tables.table import Row, Table

if TYPE_CHECKING:
    import pyarrow as pa

_FORMATS = ("csv", "tsv", "jsonl", "parquet")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"\s*[+-]?(\d[\d.,]*|\.\d+)([eE][+-]?\d+)?%?\s*")
_ROW_GROUP = 16_384


def check_output(target: Path, *inputs: Path) -> None:
    for source in inputs:
        same = target.exists() and source.exists() and target.samefile(source)
        if same or target.resolve().is_relative_to(source.resolve()):
            raise WcsError(f"Writing {target} would change the input, {source}. Name another file.")


def write_table(table: Table, target: Path) -> None:
    """The file's ending chooses the format."""
    file_format = target.suffix.lower()[1:]
    if file_format not in _FORMATS:
        raise WcsError(f"Cannot write {target}. End its name in .{', .'.join(_FORMATS)}.")
    if file_format == "parquet":
        batches = (_columns(rows, table.columns) for rows in chunked(table.rows(), _ROW_GROUP))
        write_parquet(batches, table.schema or infer_schema(table), target)
        return
    # Excel reads a CSV as UTF-8 only after a byte order mark, which other programs trip over.
    encoding = "utf-8-sig" if table.from_windows and file_format != "jsonl" else "utf-8"
    with (
        atomic_file(target) as path,
        path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file,
    ):
        _write_text(table, file, file_format)


def print_table(table: Table, file_format: str) -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    _write_text(table, sys.stdout, file_format)


def _write_text(table: Table, file: TextIO, file_format: str) -> None:
    if file_format == "jsonl":
        file.writelines(_json(row) + "\n" for row in table.rows())
        return
    writer = csv.writer(file, delimiter="\t" if file_format == "tsv" else ",")
    lines = ([_cell(row.get(column)) for column in table.columns] for row in table.rows())
    # Making the first row may refuse the input, and then not even a header should appear.
    writer.writerows([map(_cell, table.columns), *islice(lines, 1)])
    writer.writerows(lines)


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return _json(value)
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def _json(value: object) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return None if isinstance(value, float) and not math.isfinite(value) else value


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
