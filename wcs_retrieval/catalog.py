"""Opening an index's DuckDB catalog. The caller holds the index."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from wcs_retrieval.errors import WcsError, first_line
from wcs_schemas.manifests import CATALOG_FILE

# DuckDB rewrites an unfinished row group at every checkpoint, and our rows are kilobytes long.
ROW_GROUP_PAGES = 8192

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "memory_limit": "1GB",
}


@contextmanager
def open_catalog(folder: Path, read_only: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    path = (folder / CATALOG_FILE).resolve()
    if "?" in str(path) and not read_only:
        raise WcsError("DuckDB cannot write under a path with '?' in it. Choose another --index.")
    mode = "READ_ONLY" if read_only else f"ROW_GROUP_SIZE {ROW_GROUP_PAGES}"
    try:
        with duckdb.connect(config=_SETTINGS | {"temp_directory": f"{path}.tmp"}) as catalog:
            # Only ATTACH sets a row group size, and it takes no parameters.
            literal = str(path).replace("'", "''")
            catalog.execute(f"ATTACH '{literal}' AS catalog (TYPE duckdb, {mode}); USE catalog")
            catalog.execute("SET enable_progress_bar = false")
            yield catalog
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        raise WcsError(f"Cannot use {path} ({first_line(error)}).") from error
    except (RuntimeError, duckdb.Error) as error:
        # How DuckDB passes on Ctrl-C from a query, and from its calls back into Python.
        if str(error) == "Query interrupted" or ": KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from error
        raise
