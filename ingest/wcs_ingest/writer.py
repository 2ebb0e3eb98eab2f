"""Holding an index for writing."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from wcs_ingest.catalog import Catalog
from wcs_ingest.pages import Page
from wcs_retrieval.arrays import Floats
from wcs_retrieval.catalog import open_catalog
from wcs_retrieval.index import hold, open_index
from wcs_retrieval.store import VectorStore
from wcs_retrieval.store.edge import EdgeStore
from wcs_schemas.collection import DEFAULT_COLLECTION
from wcs_schemas.manifests import (
    INDEX_MANIFEST,
    SHARD_FOLDER,
    CollectionRecord,
    EncoderRecord,
    IndexManifest,
    ServerLocation,
)


@dataclass(frozen=True)
class Destination:
    folder: Path
    qdrant_url: str | None = None
    collection: str | None = None
    shards: int = 1
    replicas: int = 1


@dataclass
class Writer:
    manifest: IndexManifest
    catalog: Catalog
    store: VectorStore

    def unstored(self, pages: Sequence[Page]) -> list[Page]:
        stored = self.catalog.digests([page.id for page in pages])
        return [page for page in pages if stored.get(page.id) != page.digest]

    def write(self, pages: Sequence[Page], vectors: Floats) -> None:
        self.catalog.put(pages, vectors)
        self.store.upsert([page.id for page in pages], vectors, [page.payload for page in pages])
        self.catalog.clear_pending()


@contextmanager
def open_writer(to: Destination, encoder: EncoderRecord | None = None) -> Iterator[Writer]:
    if encoder and not (to.folder / INDEX_MANIFEST).exists():
        to.folder.mkdir(parents=True, exist_ok=True)
        record, server = CollectionRecord(encoder=encoder), None
        if to.qdrant_url:
            from wcs_retrieval.store.server import ServerStore

            server = ServerLocation(
                url=to.qdrant_url, collection=to.collection or DEFAULT_COLLECTION
            )
            ServerStore.create(server, record, to.shards, to.replicas).close()
        else:
            EdgeStore.create(to.folder / SHARD_FOLDER, record).close()
        (to.folder / INDEX_MANIFEST).write_text(
            IndexManifest(encoder=encoder, server=server).model_dump_json()
        )
    index = open_index(to.folder)
    with hold(to.folder), open_catalog(to.folder) as db, closing(index.open_store()) as store:
        yield Writer(index.manifest, Catalog(db), store)
