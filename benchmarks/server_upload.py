"""Our upload against qdrant-client's `upload_collection`, into identical collections."""

import os
import secrets
import statistics
import time
from contextlib import closing
from pathlib import Path

import click
import numpy as np
from qdrant_client import QdrantClient

from wcs_retrieval.cli import common
from wcs_retrieval.index import hold_index
from wcs_retrieval.index.stores.server import ServerStore
from wcs_schemas.collection import VECTOR_NAME
from wcs_schemas.manifests import CollectionRecord, ServerLocation

PAGES_PER_WRITE = 8192


@click.command(cls=common.Command, help=__doc__)
@common.index_option
@click.option("--qdrant-url", envvar="QDRANT_URL", required=True)
@click.option("--pages", default=30_000)
@click.option("--rounds", default=3)
def main(index_folder: Path, qdrant_url: str, pages: int, rounds: int) -> None:
    with hold_index(index_folder) as held, held.catalog() as catalog:
        tables, halves = zip(*catalog.read(catalog.ids()[:pages]), strict=True)
    ids = [id_ for table in tables for id_ in table.values("id")]
    payloads = [payload for table in tables for payload in table.rows(ServerStore.fields)]
    record, vectors = CollectionRecord(encoder=held.manifest.encoder), np.vstack(halves, dtype="f4")
    client = QdrantClient(qdrant_url, api_key=os.getenv("QDRANT_API_KEY"))

    def ours(store: ServerStore, name: str) -> None:
        for start in range(0, len(ids), PAGES_PER_WRITE):
            rows = slice(start, start + PAGES_PER_WRITE)
            store.upsert(ids[rows], vectors[rows], payloads[rows])

    def upload_collection(store: ServerStore, name: str) -> None:
        client.upload_collection(name, {VECTOR_NAME: vectors}, payloads, ids)

    rates: dict[str, list[float]] = {"ours": [], "upload_collection": []}
    for upload in [ours, upload_collection] * rounds:
        location = ServerLocation(url=qdrant_url, collection=f"benchmark-{secrets.token_hex(4)}")
        try:
            with closing(ServerStore.create(location, record)) as store:
                began = time.perf_counter()
                upload(store, location.collection)
                returned = time.perf_counter() - began
                while store.count() < len(ids):  # upload_collection does not wait.
                    time.sleep(0.05)
                stored = time.perf_counter() - began
        finally:
            client.delete_collection(location.collection)
        rates[upload.__name__].append(len(ids) / stored)
        print(f"{upload.__name__}: returned in {returned:.1f} s, stored in {stored:.1f} s")
    fast, slow = map(statistics.median, rates.values())
    print(f"Median pages a second: {fast:,.0f} against {slow:,.0f}, {fast / slow:.2f} times")


if __name__ == "__main__":
    main()
