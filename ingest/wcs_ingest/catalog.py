"""Reading and writing the DuckDB side of an index."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import duckdb
import numpy as np
import pyarrow as pa

from wcs_ingest.page_table import PageTable
from wcs_retrieval.arrays import Floats, Ints
from wcs_retrieval.catalog import ROW_GROUP_PAGES
from wcs_schemas.catalog import TABLES

Notes = Literal["bookmarks", "corpus_files", "hidden_categories"]

# Through rowid, DuckDB reads only the ids of the rows that it does not want.
_WANTED = "rowid IN (SELECT rowid FROM pages SEMI JOIN wanted USING (id))"

# The cache would otherwise fill with pages that are never read again, and trying to
# compress vectors takes three times as long as writing them.
_SETTINGS = """
SET memory_limit = '256MB';
SET threads = 2;
SET disabled_compression_methods = 'dict_fsst,fsst,zstd,dictionary';
"""


class Catalog:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._db = connection
        self._db.execute(f"{_SETTINGS} BEGIN; {TABLES} COMMIT")

    def count_pages(self) -> int:
        return int(self._db.sql("SELECT count(*) FROM pages").fetchall()[0][0])

    def count_categories(self) -> tuple[int, int]:
        """All of them, and those marked as maintenance."""
        query = "SELECT count(*), count(*) FILTER (is_maintenance) FROM categories"
        total, marked = self._db.sql(query).fetchall()[0]
        return total, marked

    def count_corpora(self) -> dict[str, int]:
        query = "SELECT corpus, count(*) FROM pages GROUP BY ALL ORDER BY ALL"
        return dict(self._db.sql(query).fetchall())

    def ids(self) -> Ints:
        return self._ids("true")

    def pending_ids(self) -> Ints:
        return self._ids("id IN (FROM pending_pages)")

    def ids_to_hide(self) -> Ints:
        """Pages stored before one of their categories was known to be hidden."""
        return self._ids(
            "id IN (SELECT page_id FROM page_categories "
            "WHERE NOT is_maintenance AND category IN (FROM hidden_categories))"
        )

    def digests(self, ids: Sequence[int]) -> dict[int, int]:
        self._want(ids)
        query = "SELECT id, digest FROM pages SEMI JOIN wanted USING (id)"
        return dict(self._db.sql(query).fetchall())

    def read(self, ids: Ints) -> Iterator[tuple[PageTable, Floats]]:
        """The pages and their vectors, in batches."""
        for start in range(0, len(ids), ROW_GROUP_PAGES):
            self._want(ids[start : start + ROW_GROUP_PAGES])
            yield PageTable.split(self._db.sql(f"FROM pages WHERE {_WANTED}").to_arrow_table())

    def put(self, pages: PageTable, vectors: Floats, pending: bool = True) -> None:
        """Add or replace pages, which must be distinct, in one transaction."""
        self._db.register("incoming", pages.with_vectors(vectors))
        self._db.execute(f"""
            BEGIN;
            DELETE FROM pages WHERE id IN (SELECT id FROM incoming);
            INSERT INTO pages BY NAME FROM incoming;
            INSERT INTO pending_pages SELECT id FROM incoming WHERE {pending};
            COMMIT
        """)
        self._db.unregister("incoming")

    def clear_pending(self, but: Sequence[int] = ()) -> None:
        self._want(but)
        self._db.execute("DELETE FROM pending_pages WHERE page_id NOT IN (FROM wanted)")

    def notes(self, table: Notes) -> list[tuple[Any, ...]]:
        return self._db.table(table).fetchall()

    def replace_notes(self, table: Notes, rows: Iterable[Sequence[str]]) -> None:
        names = self._db.table(table).columns
        notes = [dict(zip(names, row, strict=True)) for row in rows]
        schema = pa.schema([(name, pa.string()) for name in names])
        self._db.register("notes", pa.Table.from_pylist(notes, schema))
        self._db.execute(f"BEGIN; DELETE FROM {table}; INSERT INTO {table} FROM notes; COMMIT")

    def _want(self, ids: Sequence[int] | Ints) -> None:
        self._db.register("wanted", pa.table({"id": pa.array(ids, pa.int64())}))

    def _ids(self, condition: str) -> Ints:
        """In the order of storage, so that `read` finds each batch in one place."""
        query = f"SELECT id FROM pages WHERE {condition} ORDER BY rowid"
        return np.asarray(self._db.sql(query).fetchnumpy()["id"])
