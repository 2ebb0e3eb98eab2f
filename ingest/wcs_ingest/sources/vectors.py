"""Vectors made elsewhere."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from wcs_ingest.pages import Record
from wcs_ingest.reading import Reading, Source
from wcs_ingest.sources.lookup import RowFinder
from wcs_ingest.sources.parquet import open_parquet, read_batches
from wcs_ingest.sources.rows import USUAL_NAMES
from wcs_retrieval.arrays import Floats
from wcs_retrieval.errors import WcsError
from wcs_retrieval.files.tables import find_column


@dataclass(frozen=True)
class WithVectors:
    """A source whose records get their vectors, by id, from a file in any order."""

    source: Source
    path: Path

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def batch_pages(self) -> int:
        return self.source.batch_pages

    def records(self, reading: Reading) -> Iterator[Record]:
        finder, vectors = _unpack(self.path, reading.scratch)
        for record in self.source.records(reading):
            row = finder.find(record.source_id)
            yield record if row is None else record._replace(vector=vectors[row])


def vector_column(schema: Any, path: Path) -> str:
    name = find_column(schema.names, ("embedding", "embeddings", "vector", "emb"))
    values = getattr(schema.field(name).type, "value_type", pa.null()) if name else pa.null()
    if not name or not (pa.types.is_floating(values) or pa.types.is_signed_integer(values)):
        raise WcsError(f"{path} needs a column 'embedding' that holds lists of signed numbers.")
    return name


def unit_rows(column: Any, path: Path) -> Floats:
    """float16 rows of unit length, or zeros where a vector is absent or not finite."""
    lengths = column.value_lengths().fill_null(0).to_numpy()
    present = lengths > 0
    if (lengths[present] != lengths.max()).any():
        raise WcsError(f"The vectors in {path} differ in length.")
    rows = np.zeros((len(column), max(1, lengths.max())), np.float32)
    rows[present] = column.flatten().to_numpy(zero_copy_only=False).reshape(-1, rows.shape[1])
    rows[~np.isfinite(rows).all(axis=1)] = 0
    norms = np.sqrt(np.vecdot(rows, rows))
    # Scaling an export's vectors again would change their last bits.
    rows /= np.where((norms == 0) | (abs(norms - 1) < 1e-3), 1, norms)[:, None]
    return rows.astype(np.float16)


@cache
def _unpack(path: Path, scratch: Path | None) -> tuple[RowFinder, Floats]:
    """Parquet has no quick way to one row, so the vectors go to a file that has no name."""
    with tempfile.TemporaryFile(dir=scratch) as spill:
        with open_parquet(path) as parquet:
            rows, schema = parquet.metadata.num_rows, parquet.schema_arrow
            ids = find_column(schema.names, USUAL_NAMES["id"])
            if not ids or not rows or pa.types.is_nested(schema.field(ids).type):
                raise WcsError(f"{path} needs rows with the columns 'id' and 'embedding'.")
            column = vector_column(schema, path)
            batches = read_batches(parquet, [ids])
            finder = RowFinder(id_ for batch in batches for id_ in batch[ids].to_pylist())
        widths = set()
        for vectors in _vectors(path, column):
            widths.add(vectors.shape[1])
            spill.write(vectors.data)
        if len(widths) > 1:
            raise WcsError(f"The vectors in {path} differ in length.")
        spill.flush()
        return finder, np.asarray(np.memmap(spill, np.float16, "r", shape=(rows, widths.pop())))


def _vectors(path: Path, column: str) -> Iterator[Floats]:
    with open_parquet(path) as parquet:
        for batch in read_batches(parquet, [column]):
            yield unit_rows(batch[column], path)
