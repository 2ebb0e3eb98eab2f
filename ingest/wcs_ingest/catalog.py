"""Reading and writing the DuckDB side of an index."""

from collections.abc import Sequence

import duckdb
import numpy as np
import pyarrow as pa

from wcs_ingest.pages import Page
from wcs_retrieval.arrays import Floats
from wcs_schemas.catalog import TABLES

_TEXTS = ("corpus", "source_id", "title", "url", "text")
_LISTS = ("categories", "maintenance_categories")
PAYLOAD = pa.schema(
    [(n, pa.string()) for n in _TEXTS] + [(n, pa.list_(pa.string())) for n in _LISTS]
)


class Catalog:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._db = connection
        self._db.execute(TABLES)

    def count(self, table: str) -> int:
        return int(self._db.table(table).count("*").fetchall()[0][0])

    def digests(self, ids: Sequence[int]) -> dict[int, int]:
        self._db.register("wanted", pa.table({"id": pa.array(ids, pa.int64())}))
        return dict(
            self._db.sql("SELECT id, digest FROM pages SEMI JOIN wanted USING (id)").fetchall()
        )

    def put(self, pages: Sequence[Page], vectors: Floats) -> None:
        halves = np.ascontiguousarray(vectors, "<f2")
        blobs = pa.Array.from_buffers(
            pa.binary(halves[0].nbytes), len(pages), [None, pa.py_buffer(halves)]
        )
        table = pa.Table.from_pylist([page.payload for page in pages], PAYLOAD)
        table = table.append_column("id", pa.array([page.id for page in pages], pa.int64()))
        table = table.append_column("digest", pa.array([page.digest for page in pages], pa.int64()))
        self._db.register("incoming", table.append_column("vector", blobs))
        self._db.execute("""BEGIN; DELETE FROM pages WHERE id IN (SELECT id FROM incoming);
            INSERT INTO pages BY NAME FROM incoming; INSERT INTO pending_pages SELECT id FROM incoming; COMMIT""")

    def clear_pending(self) -> None:
        self._db.execute("DELETE FROM pending_pages")
