"""Vectors made elsewhere."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from wcs_ingest.sources.lookup import RowFinder
from wcs_ingest.sources.reading import Reading, Source
from wcs_ingest.sources.records import Record
from wcs_ingest.sources.rows import USUAL_NAMES
from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.tables.parquet import read_batches, read_parquet
from wcs_retrieval.tables.table import find_column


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


def read_vectors(path: Path) -> Iterator[Floats]:
    schema = read_parquet(path).schema
    name = find_column(schema.names, ("embedding", "embeddings", "vector", "emb"))
    values = getattr(schema.field(name).type, "value_type", pa.null()) if name else pa.null()
    if not name or not (pa.types.is_floating(values) or pa.types.is_signed_integer(values)):
        raise WcsError(f"{path} needs a column 'embedding' that holds lists of signed numbers.")
    return (_unit_rows(batch[name], path) for batch in read_batches(path, [name]))


def _unit_rows(column: Any, path: Path) -> Floats:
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
    table = read_parquet(path)
    ids = find_column(table.columns, USUAL_NAMES["id"])
    if not ids or not table.length or pa.types.is_nested(table.schema.field(ids).type):
        raise WcsError(f"{path} needs rows with the columns 'id' and 'embedding'.")
    finder = RowFinder(id_ for batch in read_batches(path, [ids]) for id_ in batch[ids].to_pylist())
    with tempfile.TemporaryFile(dir=scratch) as spill:
        widths = set()
        for vectors in read_vectors(path):
            widths.add(vectors.shape[1])
            spill.write(vectors.data)
        if len(widths) > 1:
            raise WcsError(f"The vectors in {path} differ in length.")
        spill.flush()
        return finder, np.asarray(np.memmap(spill, np.float16, "r", shape=(table.length, *widths)))
