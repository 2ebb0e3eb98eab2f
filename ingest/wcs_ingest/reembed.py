"""Changing an index's encoder. The old vectors stay until the last new one is stored."""

import shutil
from dataclasses import replace
from typing import get_args

from wcs_ingest.catalog import Catalog, Notes
from wcs_ingest.encoders import Embedder
from wcs_ingest.folder import commit, create_index, hold_index, hold_or_start_index, write_manifest
from wcs_ingest.forecast import Forecast
from wcs_ingest.loader import Loader
from wcs_ingest.options import Destination, EncoderChoice
from wcs_ingest.salvage import refuse_to_drop_vectors
from wcs_ingest.server import location_of, refuse_other_location
from wcs_ingest.writer import Writer, existing_catalog, open_writer
from wcs_retrieval.errors import WcsError
from wcs_retrieval.probes import same_encoder
from wcs_retrieval.progress import progress_bar
from wcs_schemas.manifests import IndexManifest, ServerLocation

_WORK_FOLDER = "reembedding"


def reembed(destination: Destination, choice: EncoderChoice) -> int:
    """Return how many pages have a new vector: none if the encoder is the one in use."""
    folder, work = destination.folder, destination.folder / _WORK_FOLDER
    with hold_index(folder) as manifest:
        server = _new_location(destination, manifest)
        old = manifest.encoder
        tokens = choice.max_tokens or old.max_tokens
        embedder = Embedder(replace(choice, max_words=old.max_words, max_tokens=tokens))
        record = embedder.record()
        if same_encoder(record, old):  # It may have moved to another folder.
            write_manifest(folder, IndexManifest(encoder=record, server=manifest.server))
            return 0
        with existing_catalog(folder) as catalog:
            refuse_to_drop_vectors(folder, catalog)
        with hold_or_start_index(work) as begun:
            resumes = begun and begun.server == server and same_encoder(begun.encoder, record)
        if not resumes:
            shutil.rmtree(work, ignore_errors=True)
            url = server.url if server else None
            create_index(replace(destination, folder=work, qdrant_url=url), record)
        with existing_catalog(folder) as catalog, open_writer(work) as writer:
            pages = _copy(catalog, writer, embedder)
        commit(folder, work)
        return pages


def _new_location(destination: Destination, manifest: IndexManifest) -> ServerLocation | None:
    server = manifest.server and location_of(destination, manifest.server)
    if not server:
        refuse_other_location(destination, None)
        return None
    if server == manifest.server:
        raise WcsError(
            f"Others may be using collection {server.collection}, so it is left as it is. "
            "Name a new one with --collection."
        )
    with open_writer(destination.folder) as writer:
        if writer.store.count() > writer.catalog.count_pages():
            raise WcsError("Other machines have added pages. First run: wcs-ingest pull")
    return server


def _copy(catalog: Catalog, writer: Writer, embedder: Embedder) -> int:
    for table in get_args(Notes):
        writer.catalog.replace_notes(table, catalog.notes(table))
    loader, ids, done = Loader(writer, embedder), catalog.ids(), 0
    with progress_bar("Embedding", None, "pages") as bar:
        forecast = Forecast(bar)
        forecast.expect(len(ids))
        for pages, _ in catalog.read(ids):
            loader.add(pages, None, forecast.written)
            forecast.reach(done := done + len(pages))
    loader.finish()
    return len(ids)
