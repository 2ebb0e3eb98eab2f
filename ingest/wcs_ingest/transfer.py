"""Making one side of an index from the other, with no embedding."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import cast

from wcs_ingest.catalog import Catalog
from wcs_ingest.folder import (
    commit,
    ensure_catalog,
    fresh_stage,
    hold_index,
    hold_or_start_index,
    write_manifest,
)
from wcs_ingest.options import Destination
from wcs_ingest.page_table import PageTable
from wcs_ingest.pages import Page
from wcs_ingest.salvage import refuse_to_drop_vectors
from wcs_ingest.server import create_collection, location_of, refuse_other_location
from wcs_ingest.writer import catalog_remedy, copy_to_store, existing_catalog, open_writer
from wcs_retrieval.catalog import ROW_GROUP_PAGES
from wcs_retrieval.errors import WcsError
from wcs_retrieval.index import open_index
from wcs_retrieval.progress import progress_bar
from wcs_retrieval.store import VectorStore
from wcs_retrieval.store.edge import EdgeStore
from wcs_schemas.collection import PagePayload
from wcs_schemas.manifests import SHARD_FOLDER, CollectionRecord, IndexManifest


def rebuild(folder: Path) -> int:
    """Make the embedded shard again from the catalog."""
    with hold_index(folder) as manifest, existing_catalog(folder) as catalog:
        if manifest.server:
            raise WcsError(f"{folder} keeps its vectors on a server. Refill it: wcs-ingest push")
        staged, record = fresh_stage(folder), CollectionRecord(encoder=manifest.encoder)
        pages = _fill(EdgeStore.create(staged / SHARD_FOLDER, record), catalog)
        commit(folder, staged)
        return pages


def push(destination: Destination) -> int:
    """Put the catalog's pages on a server, which the index then uses."""
    folder = destination.folder
    with hold_index(folder) as manifest, existing_catalog(folder) as catalog:
        if not (server := location_of(destination, manifest.server)):
            raise WcsError("Name the server with --qdrant-url, or in QDRANT_URL.")
        refuse_to_drop_vectors(folder, catalog)
        record = CollectionRecord(encoder=manifest.encoder)
        pages = _fill(create_collection(server, record, destination), catalog)
        write_manifest(folder, IndexManifest(encoder=manifest.encoder, server=server))
        shutil.rmtree(folder / SHARD_FOLDER, ignore_errors=True)
        return pages


def pull(destination: Destination) -> int:
    """Bring the catalog up to date with a server's collection, making the index if need be."""
    folder = destination.folder
    with hold_or_start_index(folder) as manifest:
        if manifest:
            refuse_other_location(destination, manifest.server)
        else:
            manifest = open_index(folder, destination.qdrant_url, destination.collection).manifest
            write_manifest(staged := fresh_stage(folder), manifest)
            commit(folder, staged)
        if not manifest.server:
            raise WcsError(
                f"{folder} has no server to pull from. If it has lost its catalog, "
                f"{catalog_remedy(manifest)}."
            )
        ensure_catalog(folder)
        with open_writer(folder) as writer:
            catalog, store = writer.catalog, writer.store
            with progress_bar("Pulling", store.count(), "pages") as bar:
                for ids in _all_ids(store):
                    payloads = cast(list[PagePayload], store.payloads(ids))
                    stored, pages = catalog.digests(ids), map(Page.of, payloads)
                    if new := [page for page in pages if stored.get(page.id) != page.digest]:
                        vectors = store.vectors([page.id for page in new])
                        catalog.put(PageTable.of(new), vectors, pending=False)
                    bar.update(len(ids))
            return catalog.count_pages()


def _fill(store: VectorStore, catalog: Catalog) -> int:
    with closing(store):
        ids = catalog.ids()
        copy_to_store(catalog, ids, store)
        store.optimize()
    return len(ids)


def _all_ids(store: VectorStore) -> Iterator[list[int]]:
    ids = [0]
    while ids := store.ids(ROW_GROUP_PAGES, ids[-1] + 1):
        yield ids
