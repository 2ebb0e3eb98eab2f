"""Parquet files as a stream of Arrow batches, in memory that does not grow with the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.tables.table import Placed, Table, numbered

_BATCH_ROWS = 1024


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        try:
            yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise WcsError(
                f"{path} is truncated, damaged or not Parquet ({first_line(error)}). "
                "Get a whole copy, and run the command again."
            ) from error


def read_batches(path: Path, columns: list[str] | None = None) -> Iterator[Any]:
    with open_parquet(path) as parquet:
        for group in range(parquet.num_row_groups):
            yield from parquet.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)


def read_parquet(path: Path, columns: list[str] | None = None) -> Table:
    def rows() -> Iterator[Placed]:
        return numbered(row for batch in read_batches(path, columns) for row in batch.to_pylist())

    with open_parquet(path) as parquet:
        schema = parquet.schema_arrow
        return Table(columns or schema.names, rows, parquet.metadata.num_rows, schema)
