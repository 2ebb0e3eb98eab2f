"""Where an index is, or is to be made. qdrant-client takes seconds to import, so it waits."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.index.stores import VectorStore
from wcs_schemas.collection import DEFAULT_COLLECTION
from wcs_schemas.manifests import CollectionRecord, EncoderRecord, ServerLocation


@dataclass(frozen=True)
class Destination:
    folder: Path
    qdrant_url: str | None = None
    collection: str | None = None
    shards: int | None = None
    replicas: int | None = None

    def server(self, remembered: ServerLocation | None = None) -> ServerLocation | None:
        """What the options name, with anything that they leave out taken from `remembered`."""
        if not (url := self.qdrant_url or (remembered.url if remembered else None)):
            if self.collection or self.shards or self.replicas:
                raise WcsError("For --collection, --shards or --replicas, add --qdrant-url.")
            return None
        if remembered and remembered.url.rstrip("/") == url.rstrip("/"):
            collection = self.collection or remembered.collection
            return ServerLocation(url=remembered.url, collection=collection)
        return ServerLocation(url=url, collection=self.collection or DEFAULT_COLLECTION)

    def refuse_other_than(self, known: ServerLocation | None) -> None:
        if self.server(known) != known:
            where = f"collection {known.collection} at {known.url}" if known else "its folder"
            raise WcsError(
                f"{self.folder} keeps its vectors in {where}, not where --qdrant-url (or QDRANT_URL"
                ") and --collection say. Move them with `wcs-ingest push`, or change --index."
            )

    def server_encoder(self) -> EncoderRecord | None:
        """None unless a collection is named, and exists."""
        if not (server := self.server()):
            return None
        from wcs_retrieval.index.stores.collection import Collection

        with closing((collection := Collection(server)).connection):
            return collection.record(collection.info()).encoder if collection.exists() else None

    def create_collection(self, server: ServerLocation, encoder: EncoderRecord) -> VectorStore:
        from wcs_retrieval.index.stores.server import ServerStore

        record = CollectionRecord(encoder=encoder)
        return ServerStore.create(server, record, self.shards, self.replicas)
