"""Writing pages to both sides of an index, so that a kill at any moment loses none."""

from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from wcs_ingest.catalog import Catalog
from wcs_ingest.page_table import PageTable
from wcs_retrieval.arrays import Floats, Ints
from wcs_retrieval.catalog import open_catalog
from wcs_retrieval.errors import WcsError
from wcs_retrieval.index import open_index
from wcs_retrieval.progress import progress_bar
from wcs_retrieval.store import VectorStore
from wcs_retrieval.threads import DaemonThreads
from wcs_schemas.manifests import CATALOG_FILE, IndexManifest

_CLOSING_SECONDS = 3


class Writer:
    """The catalog commits first, and lists the pages as pending until the store has them.

    The store takes longest, so it writes on a thread while the next pages are made ready.
    """

    def __init__(self, manifest: IndexManifest, catalog: Catalog, store: VectorStore) -> None:
        self.manifest, self.catalog, self.store = manifest, catalog, store
        self._thread = DaemonThreads(1)
        self._storing: Future[None] | None = None

    def write(self, pages: PageTable, vectors: Floats) -> None:
        halves = vectors.astype(np.float16, copy=False)
        self.catalog.put(pages, halves)
        ids, payloads = pages.values("id"), pages.rows(self.store.fields)
        if self._storing:
            self._storing.result()
        self._storing = self._thread.submit(self.store.upsert, ids, halves, payloads)
        self.catalog.clear_pending(but=ids)

    def finish(self) -> None:
        """Return once the store has every page."""
        if self._storing:
            self._storing.result()
            self.catalog.clear_pending()

    def close(self) -> None:
        """A write that is stuck is left behind, and its pages stay pending."""
        wait([self._storing] if self._storing else [], _CLOSING_SECONDS)
        self._thread.close()


@contextmanager
def open_writer(folder: Path) -> Iterator[Writer]:
    """Open an index that the caller holds, and finish any write that was cut short."""
    index = open_index(folder)
    with existing_catalog(folder) as catalog, closing(index.open_store()) as store:
        if len(pending := catalog.pending_ids()):
            copy_to_store(catalog, pending, store)
            catalog.clear_pending()
        with closing(Writer(index.manifest, catalog, store)) as writer:
            yield writer


@contextmanager
def existing_catalog(folder: Path) -> Iterator[Catalog]:
    if not (folder / CATALOG_FILE).exists():
        remedy = catalog_remedy(open_index(folder).manifest)
        raise WcsError(f"{folder} has lost its catalog. To make it again, {remedy}.")
    with open_catalog(folder) as connection:
        yield Catalog(connection)


def catalog_remedy(manifest: IndexManifest) -> str:
    if manifest.server:
        return "run `wcs-ingest pull`"
    return "repeat its ingest, which will not embed unchanged pages"


def copy_to_store(catalog: Catalog, ids: Ints, store: VectorStore) -> None:
    with progress_bar("Copying", len(ids), "pages") as bar:
        for pages, vectors in catalog.read(ids):
            store.upsert(pages.values("id"), vectors, pages.rows(store.fields))
            bar.update(len(pages))
