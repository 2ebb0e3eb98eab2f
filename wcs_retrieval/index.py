"""An index: a folder with a manifest, a DuckDB catalog, and the vectors or where to find them."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from wcs_retrieval.errors import WcsError
from wcs_retrieval.manifests import parse_record
from wcs_retrieval.progress import log
from wcs_retrieval.settings import DEFAULT_INDEX
from wcs_retrieval.store import VectorStore
from wcs_retrieval.store.edge import EdgeStore
from wcs_schemas.manifests import INDEX_MANIFEST, SHARD_FOLDER, IndexManifest

LOCK_WAIT_SECONDS = 300


@dataclass(frozen=True)
class Index:
    """A light handle. Only `connect` holds the index, so other commands wait only that long."""

    folder: Path
    manifest: IndexManifest

    @contextmanager
    def connect(self) -> Iterator[VectorStore]:
        """The store, for reading. It is never empty."""
        with hold(self.folder), closing(self.open_store()) as store:
            if store.record().encoder != self.manifest.encoder:
                raise WcsError(f"{self.folder} has changed its encoder. Run the command again.")
            if not store.ids(1):
                raise WcsError(f"{self.folder} holds no pages. Add some with: wcs-ingest wikipedia")
            yield store

    def open_store(self) -> VectorStore:
        """For a caller that holds the index already."""
        if self.manifest.server:
            from wcs_retrieval.store.server import ServerStore

            return ServerStore(self.manifest.server)
        return EdgeStore(self.folder / SHARD_FOLDER)


def open_index(folder: str | Path = DEFAULT_INDEX) -> Index:
    """Open an index that `wcs-ingest` has made."""
    manifest = Path(folder) / INDEX_MANIFEST
    if not manifest.is_file():
        raise WcsError(
            f"There is no index at {folder}. Make one with `wcs-ingest wikipedia`, "
            "or name yours with --index."
        )
    return Index(Path(folder), parse_record(IndexManifest, manifest.read_bytes(), manifest))


@contextmanager
def hold(folder: Path) -> Iterator[None]:
    """Qdrant Edge and DuckDB each allow one process, so one lock covers both."""
    lock, note = FileLock(folder / "lock"), folder / "lock-holder"
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        holder = note.read_text(encoding="utf-8") if note.exists() else "another process"
        log.warning(f"Waiting for {holder}, which holds {folder}.")
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS)
        except Timeout:
            raise WcsError(f"{holder} still holds {folder}. Stop it, or try again later.") from None
    try:
        with suppress(OSError):  # A full disk must not keep readers out.
            note.write_text(f"{Path(sys.argv[0]).name} (process {os.getpid()})", encoding="utf-8")
        yield
    finally:
        lock.release()
