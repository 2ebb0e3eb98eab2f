"""Many pages as Arrow columns, which reach another process and DuckDB without conversion."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from wcs_ingest.pages import Page
from wcs_retrieval.arrays import Floats

PAYLOAD = pa.schema(
    [(name, pa.string()) for name in ("corpus", "source_id", "title", "url", "text")]
    + [(name, pa.list_(pa.string())) for name in ("categories", "maintenance_categories")]
)


@dataclass(frozen=True)
class PageTable:
    # The payload's, then id and digest.
    columns: Any

    @classmethod
    def of(cls, pages: Iterable[Page]) -> "PageTable":
        pages = list(pages)
        return cls(
            pa.Table.from_pylist([page.payload for page in pages], PAYLOAD)
            .append_column("id", pa.array([page.id for page in pages], pa.int64()))
            .append_column("digest", pa.array([page.digest for page in pages], pa.int64()))
        )

    @classmethod
    def split(cls, table: Any) -> tuple["PageTable", Floats]:
        """The pages and the vectors of a table that has both, and at least one row."""
        blobs = table["vector"].combine_chunks()
        values = len(blobs) * len(blobs[0].as_py()) // 2
        vectors = np.frombuffer(blobs.buffers()[-1], "<f2", values).reshape(len(blobs), -1)
        return cls(table.drop_columns("vector")), vectors

    def with_vectors(self, vectors: Floats) -> Any:
        """The columns of the catalog's `pages`."""
        halves = np.ascontiguousarray(vectors, "<f2")
        buffers = [None, pa.py_buffer(halves)]
        blobs = pa.Array.from_buffers(pa.binary(halves[0].nbytes), len(self), buffers)
        return self.columns.append_column("vector", blobs)

    def __len__(self) -> int:
        return len(self.columns)

    def __iter__(self) -> Iterator[Page]:
        return map(Page, self.values("id"), self.values("digest"), self.rows(PAYLOAD.names))

    def take(self, rows: Sequence[int]) -> "PageTable":
        return PageTable(self.columns.take(pa.array(rows, pa.int64())))

    def values(self, column: str) -> list[Any]:
        return list(self.columns[column].to_pylist())

    def rows(self, fields: Sequence[str]) -> list[Any]:
        """A dictionary for each page."""
        return list(self.columns.select(fields).to_pylist())
