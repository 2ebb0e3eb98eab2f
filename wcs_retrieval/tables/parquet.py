"""Parquet files as a stream of Arrow batches, in memory that does not grow with the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.base.files import open_bytes
from wcs_retrieval.tables.table import Placed, Table, numbered

_BATCH_ROWS = 1024


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    with open_bytes(path) as file:
        try:
            yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise WcsError(
                f"{path} is truncated, damaged or not Parquet ({first_line(error)}). "
                "Get a whole copy, and run the command again."
            ) from error


def read_batches(
    path: Path, columns: list[str] | None = None, rows: int = _BATCH_ROWS
) -> Iterator[Any]:
    with open_parquet(path) as parquet:
        for group in range(parquet.num_row_groups):
            yield from parquet.iter_batches(rows, [group], columns, use_threads=False)


def read_parquet(path: Path, columns: list[str] | None = None) -> Table:
    def rows() -> Iterator[Placed]:
        return numbered(row for batch in read_batches(path, columns) for row in batch.to_pylist())

    with open_parquet(path) as parquet:
        schema, length = parquet.schema_arrow, parquet.metadata.num_rows
        # The file may hold more notes than the schema that Arrow stored in it.
        notes = (parquet.metadata.metadata or {}) | (schema.metadata or {})
    notes.pop(b"ARROW:schema", None)
    if len(set(schema.names)) < len(schema):
        raise WcsError(f"{path} has two columns of one name. Rename one of them.")
    batches = partial(read_batches, path, columns, 8 * _BATCH_ROWS)
    return Table(
        columns or schema.names, rows, length, schema.with_metadata(notes), batches=batches
    )
