"""Changing an index's vectors. The old ones stay until the last new one is stored."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import get_args

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.encoders.probes import same_encoder
from wcs_retrieval.index.catalog import Catalog, Notes
from wcs_retrieval.index.folder import HeldIndex, hold_index
from wcs_retrieval.index.location import Destination
from wcs_retrieval.index.writer import Writer
from wcs_schemas.manifests import EncoderRecord, IndexManifest, ServerLocation


@contextmanager
def replacing_vectors(
    held: HeldIndex, destination: Destination, encoder: EncoderRecord
) -> Iterator[tuple[Catalog, Writer] | None]:
    """The old pages, and where to write them anew. None if `encoder` is the one in use."""
    server, work = _new_location(held, destination), HeldIndex(held.folder / "reembedding")
    if same_encoder(encoder, held.manifest.encoder):  # It may have moved to another folder.
        held.write_manifest(IndexManifest(encoder=encoder, server=held.manifest.server))
        yield None
        return
    with held.catalog() as catalog:
        held.refuse_to_drop_vectors(catalog)
        with hold_index(work.folder, may_start=True):
            begun = work.manifest if work.exists else None
        if not (begun and begun.server == server and same_encoder(begun.encoder, encoder)):
            shutil.rmtree(work.folder, ignore_errors=True)
            work.create(replace(destination, qdrant_url=server.url if server else None), encoder)
        with work.writer() as writer:
            for table in get_args(Notes):
                writer.catalog.replace_notes(table, catalog.notes(table))
            yield catalog, writer
    held.commit(work)


def _new_location(held: HeldIndex, destination: Destination) -> ServerLocation | None:
    if not (server := held.manifest.server and destination.server(held.manifest.server)):
        destination.refuse_other_than(None)
        return None
    if server == held.manifest.server:
        raise WcsError(
            f"Others may be using collection {server.collection}, so it is left as it is. "
            "Name a new one with --collection."
        )
    with held.writer() as writer:
        if writer.store.count() > writer.catalog.count_pages():
            raise WcsError("Other machines have added pages. First run: wcs-ingest pull")
    return server
