"""Parquet files as a stream of Arrow batches, in memory that does not grow with the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wcs_retrieval.errors import WcsError, first_line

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


def read_batches(parquet: Any, columns: list[str]) -> Iterator[Any]:
    for group in range(parquet.num_row_groups):
        yield from parquet.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)
