"""Keeping the embedded shard's vectors while a lost catalog is made again."""

from collections.abc import Iterator

import numpy as np

from wcs_ingest.sources.batch import Batch
from wcs_retrieval.base.arrays import Ints
from wcs_retrieval.index import Writer


def salvaging(batches: Iterator[Batch], writer: Writer) -> Iterator[Batch]:
    """Give each page that is unchanged since the shard took it its vector from there."""
    if writer.manifest.server or (count := writer.store.count()) <= writer.catalog.count_pages():
        return batches
    held = np.array(writer.store.ids(count))
    return (_with_vectors(batch, held, writer) for batch in batches)


def _with_vectors(batch: Batch, held: Ints, writer: Writer) -> Batch:
    writer.finish()  # A write under way could change a point between the two reads.
    ids, digests = np.array(batch.pages.values("id"), np.int64), batch.pages.values("digest")
    known = np.flatnonzero(held.take(held.searchsorted(ids), mode="clip") == ids)
    payloads = zip(known, writer.store.payloads(ids[known].tolist()), strict=True)
    if rows := [row for row, payload in payloads if payload["digest"] == digests[row]]:
        blank = np.zeros((len(ids), writer.manifest.encoder.dimension), np.float16)
        batch.vectors = blank if batch.vectors is None else batch.vectors.copy()
        batch.vectors[rows] = writer.store.vectors(ids[rows].tolist())
    return batch
