"""Writing pages to both sides of an index, so that a kill at any moment loses none."""

from concurrent.futures import Future, wait

import numpy as np

from wcs_retrieval.base.arrays import Floats, Ints
from wcs_retrieval.base.progress import progress_bar
from wcs_retrieval.base.threads import DaemonThreads
from wcs_retrieval.index.catalog import Catalog
from wcs_retrieval.index.pages import PageTable
from wcs_retrieval.index.stores import VectorStore
from wcs_schemas.manifests import IndexManifest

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


def copy_to_store(catalog: Catalog, ids: Ints, store: VectorStore) -> None:
    with progress_bar("Copying", len(ids), "pages") as bar:
        for pages, vectors in catalog.read(ids):
            store.upsert(pages.values("id"), vectors, pages.rows(store.fields))
            bar.update(len(pages))
