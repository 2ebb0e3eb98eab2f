"""Our upload against qdrant-client's `upload_collection`, into identical collections."""

import os
import secrets
import statistics
import time
from contextlib import closing
from pathlib import Path

import click
from qdrant_client import QdrantClient

from wcs_retrieval.cli import common
from wcs_retrieval.index import open_index
from wcs_retrieval.store.server import ServerStore
from wcs_schemas.collection import VECTOR_NAME
from wcs_schemas.manifests import ServerLocation

PAGES_PER_WRITE = 8192


@click.command(cls=common.Command, help=__doc__)
@common.index_option
@click.option("--qdrant-url", envvar="QDRANT_URL", required=True)
@click.option("--pages", default=30_000)
@click.option("--rounds", default=3)
def main(index_folder: Path, qdrant_url: str, pages: int, rounds: int) -> None:
    with open_index(index_folder).connect() as source:
        ids = source.ids(pages)
        record, vectors, payloads = source.record(), source.vectors(ids), source.payloads(ids)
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
