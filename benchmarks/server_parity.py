"""The same queries on an embedded index and on a collection with the same pages."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import click
import numpy as np

from runner import timed
from wcs_retrieval.cli import common
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder
from wcs_retrieval.index import VectorStore, open_index
from wcs_retrieval.labels.parsing import read_labels
from wcs_retrieval.retrieval.nearest import Hits, nearest_pages
from wcs_retrieval.settings import PAPER_TEMPLATE

QUERIES: dict[str, dict[str, Any]] = {
    "exact, top 400": {"top": 400, "exact": True},
    "exact, above 0.25": {"top": None, "threshold": 0.25, "exact": True},
    "quantised, top 400": {"top": 400},
}


@click.command(cls=common.Command, help=__doc__)
@click.argument("label_files", type=common.FILE, nargs=-1, required=True)
@common.index_option
@click.option("--qdrant-url", envvar="QDRANT_URL", required=True)
@common.collection_option
def main(
    label_files: tuple[Path, ...], index_folder: Path, qdrant_url: str, collection: str | None
) -> None:
    local, remote = open_index(index_folder), open_index(index_folder, qdrant_url, collection)
    encoder = TorchEncoder.from_record(local.manifest.encoder)
    with local.connect() as embedded, remote.connect() as server:

        def on_both(name: str, job: Callable[[VectorStore], Any]) -> tuple[Any, ...]:
            seconds, results = zip(
                *(timed(partial(job, s)) for s in (embedded, server)), strict=True
            )
            print(f"{name}: embedded {seconds[0]:.2f} s, server {seconds[1]:.2f} s")
            return results

        for file in label_files:
            labels = read_labels(file)
            queries = encoder.embed(labels.prompts(PAPER_TEMPLATE), "query")
            for name, options in QUERIES.items():
                job = partial(nearest_pages, queries=queries, owners=labels.owners, **options)
                first, second = map(_pairs, on_both(f"{file}, {name}", job))
                print(f"  {len(first):,} pages; {len(first ^ second)} are in one answer only")

        ids = on_both("50,000 ids", lambda store: store.ids(50_000))[0][:20_000]
        vectors = on_both("20,000 vectors", lambda store: store.vectors(ids))
        shared = itemgetter(*set(embedded.fields) & set(server.fields))
        payloads = on_both("20,000 payloads", lambda store: list(map(shared, store.payloads(ids))))
        print(f"  The same: {np.array_equal(*vectors) and payloads[0] == payloads[1]}")
        on_both("500 queries, top 100", lambda store: store.search(vectors[0][:500], 100))
        on_both("1 query, every page", lambda store: store.search(vectors[0][:1], store.count()))


def _pairs(hits: Hits) -> set[tuple[int, int]]:
    return set(zip(hits.ids.tolist(), hits.labels.tolist(), strict=True))


if __name__ == "__main__":
    main()
