"""A destination's Qdrant server, if it has one. qdrant-client takes seconds to import."""

from contextlib import closing

from wcs_ingest.options import Destination
from wcs_retrieval.errors import WcsError
from wcs_retrieval.store import VectorStore
from wcs_schemas.collection import DEFAULT_COLLECTION
from wcs_schemas.manifests import CollectionRecord, EncoderRecord, ServerLocation


def location_of(
    destination: Destination, remembered: ServerLocation | None = None
) -> ServerLocation | None:
    """What the options name, with anything that they leave out taken from `remembered`."""
    url = destination.qdrant_url or (remembered.url if remembered else None)
    if not url:
        if destination.collection or destination.shards or destination.replicas:
            raise WcsError("--collection, --shards and --replicas need a server: add --qdrant-url.")
        return None
    if remembered and remembered.url.rstrip("/") == url.rstrip("/"):
        collection = destination.collection or remembered.collection
        return ServerLocation(url=remembered.url, collection=collection)
    return ServerLocation(url=url, collection=destination.collection or DEFAULT_COLLECTION)


def refuse_other_location(destination: Destination, remembered: ServerLocation | None) -> None:
    if location_of(destination, remembered) != remembered:
        raise WcsError(
            f"{destination.folder} keeps its vectors {describe(remembered)}, not where "
            "--qdrant-url (or QDRANT_URL) and --collection say. Move them with "
            "`wcs-ingest push`, or choose another --index."
        )


def describe(location: ServerLocation | None) -> str:
    return f"in collection {location.collection} at {location.url}" if location else "in its folder"


def encoder_on(location: ServerLocation) -> EncoderRecord | None:
    """The collection's encoder, or None if there is no such collection yet."""
    from wcs_retrieval.store.collection import Collection

    collection = Collection(location)
    with closing(collection.connection):
        return collection.record(collection.info()).encoder if collection.exists() else None


def create_collection(
    location: ServerLocation, record: CollectionRecord, destination: Destination
) -> VectorStore:
    from wcs_retrieval.store.server import ServerStore

    return ServerStore.create(location, record, destination.shards, destination.replicas)
