"""Opening a table in any format that we read."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.text_files import read_lines
from wcs_retrieval.tables.delimited import read_delimited
from wcs_retrieval.tables.table import Placed, Skip, Table, numbered

PARQUET, _DELIMITED, _JSON = ("parquet", "pq"), ("csv", "tsv"), ("jsonl", "ndjson", "json")
TABLE_SUFFIXES = tuple(f".{name}" for name in (*PARQUET, *_DELIMITED, *_JSON))


def read_table(
    path: Path, expected: Sequence[str], file_format: str | None = None, skip: Skip | None = None
) -> Table:
    """`expected` holds likely column names, which tell the header from a title above it.

    No row is ever dropped: a malformed one is an error, unless `skip` is there to hear of it.
    """
    file_format = file_format or path.suffix.lower()[1:]
    if file_format in _DELIMITED:
        return read_delimited(path, expected, skip)
    if file_format in _JSON:
        return Table(None, partial(_json_lines, path, skip))
    if file_format in PARQUET:
        from wcs_retrieval.tables.parquet import read_parquet

        return read_parquet(path)
    return Table(["text"], lambda: numbered({"text": one.rstrip("\n")} for one in read_lines(path)))


def _json_lines(path: Path, skip: Skip | None) -> Iterator[Placed]:
    for number, line in enumerate(read_lines(path), 1):
        if number == 1 and line.lstrip().startswith("["):
            raise WcsError(f"{path}, line 1: a JSON array. Save it with one object on each line.")
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if isinstance(row, dict | str):
            yield f"line {number}", row if isinstance(row, dict) else {"text": row}
        elif line.strip():
            if not skip:
                raise WcsError(f'{path}, line {number}: expected an object like {{"text": "..."}}.')
            if not line.endswith("\n"):
                raise WcsError(f"{path} is truncated in line {number}. Get a whole copy.")
            skip(f"line {number}", "it is not one JSON object")
