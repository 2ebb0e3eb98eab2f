"""Opening an index's DuckDB catalog. The caller holds the index."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from wcs_retrieval.errors import WcsError, first_line
from wcs_schemas.manifests import CATALOG_FILE

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "memory_limit": "1GB",
}


@contextmanager
def open_catalog(folder: Path, read_only: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    path = folder / CATALOG_FILE
    try:
        with duckdb.connect(path, read_only, _SETTINGS) as catalog:
            catalog.execute("SET enable_progress_bar = false")
            yield catalog
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        raise WcsError(f"Cannot use {path} ({first_line(error)}).") from error
