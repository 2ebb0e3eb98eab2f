"""Writing pages to both sides of an index, so that a kill at any moment loses none."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wcs_ingest.catalog import Catalog
from wcs_ingest.pages import Page
from wcs_retrieval.arrays import Floats, Ints
from wcs_retrieval.catalog import open_catalog
from wcs_retrieval.errors import WcsError
from wcs_retrieval.index import open_index
from wcs_retrieval.progress import progress_bar
from wcs_retrieval.store import VectorStore
from wcs_schemas.manifests import CATALOG_FILE, IndexManifest


@dataclass(frozen=True)
class Writer:
    manifest: IndexManifest
    catalog: Catalog
    store: VectorStore

    def write(self, pages: Sequence[Page], vectors: Floats) -> None:
        """The catalog commits first, and lists the pages as pending until the store has them."""
        halves = vectors.astype(np.float16, copy=False)
        self.catalog.put(pages, halves)
        _upsert(self.store, pages, halves)
        self.catalog.clear_pending()


@contextmanager
def open_writer(folder: Path) -> Iterator[Writer]:
    """Open an index that the caller holds, and finish any write that was cut short."""
    index = open_index(folder)
    with existing_catalog(folder) as catalog, closing(index.open_store()) as store:
        if len(pending := catalog.pending_ids()):
            copy_to_store(catalog, pending, store)
            catalog.clear_pending()
        yield Writer(index.manifest, catalog, store)


@contextmanager
def existing_catalog(folder: Path) -> Iterator[Catalog]:
    if not (folder / CATALOG_FILE).exists():
        raise WcsError(f"{folder} has lost its catalog. Make it again with: wcs-ingest pull")
    with open_catalog(folder) as connection:
        yield Catalog(connection)


def copy_to_store(catalog: Catalog, ids: Ints, store: VectorStore) -> None:
    with progress_bar("Copying", len(ids), "pages") as bar:
        for pages, vectors in catalog.read(ids):
            _upsert(store, pages, vectors)
            bar.update(len(pages))


def _upsert(store: VectorStore, pages: Sequence[Page], vectors: Floats) -> None:
    ids, _, payloads = zip(*pages, strict=True)
    store.upsert(ids, vectors, payloads)
