"""What an index holds, and the proof that its two sides agree."""

import operator
from pathlib import Path
from typing import Any

import numpy as np

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.progress import log, progress_bar
from wcs_retrieval.encoders.probes import same_encoder
from wcs_retrieval.index.folder import hold_index
from wcs_retrieval.index.pages import Page
from wcs_retrieval.index.writer import Writer
from wcs_schemas.manifests import CATALOG_FILE


def status(folder: Path, verify: bool = False) -> dict[str, Any]:
    with hold_index(folder) as held, held.writer() as writer:
        manifest = held.manifest
        pages, vectors = writer.catalog.count_pages(), writer.store.count()
        categories, marked = writer.catalog.count_categories()
        if verify:
            _verify(writer, vectors, held.catalog_remedy)
        if vectors > pages:
            log.info(f"The catalog lacks {vectors - pages:,} pages: {held.catalog_remedy}.")
        return {
            "pages": pages,
            "vectors": vectors,
            "categories": categories,
            "maintenance_categories": marked,
            "corpora": writer.catalog.count_corpora(),
            "encoder": manifest.encoder.name,
            **manifest.encoder.model_dump(include={"dimension", "max_words", "max_tokens"}),
            "server": manifest.server and manifest.server.model_dump(),
            "format_version": manifest.format_version,
            "verified": verify,
        }


def _verify(writer: Writer, vectors_stored: int, remedy: str) -> None:
    """Compare every page's payload and vector in DuckDB with those in Qdrant."""
    store, server, ids = writer.store, writer.manifest.server, writer.catalog.ids()
    refill = f"wcs-ingest {'push' if server else 'rebuild'}"

    def fail(problem: str) -> WcsError:
        return WcsError(
            f"The catalog and the collection disagree: {problem}. To trust the catalog, run "
            f"`{refill}`; to trust the collection, move {CATALOG_FILE} away and {remedy}."
        )

    if not same_encoder(store.record().encoder, writer.manifest.encoder):
        raise fail("they record different encoders")
    if repeats := len(ids) - len(np.unique(ids)):
        raise fail(f"the catalog has {repeats:,} pages twice")
    if vectors_stored > len(ids) and not server:
        raise fail(f"{vectors_stored - len(ids):,} vectors have no page")
    if missing := len(np.setdiff1d(ids, store.ids(vectors_stored + 1))):
        raise fail(f"{missing:,} pages have no vector")
    with progress_bar("Verifying", len(ids), "pages") as bar:
        for pages, vectors in writer.catalog.read(ids):
            batch = pages.values("id")
            same_vectors = (store.vectors(batch) == vectors).all(axis=1)
            same_payloads = map(operator.eq, store.payloads(batch), pages.rows(store.fields))
            for page, *same in zip(pages, same_vectors, same_payloads, strict=True):
                if not all(same) or Page.of(page.payload) != page:
                    raise fail(f"page {page.id} ({page.payload['title']!r}) differs")
            bar.update(len(pages))
