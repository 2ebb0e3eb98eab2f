"""The embedded store: Qdrant's own engine, in this process."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np
import qdrant_edge as edge

from wcs_retrieval.arrays import Floats
from wcs_retrieval.chunking import chunks
from wcs_retrieval.errors import WcsError, first_line
from wcs_retrieval.manifests import parse_record
from wcs_retrieval.store import Ranking
from wcs_schemas.collection import RECORD_ID, VECTOR_NAME, PagePayload
from wcs_schemas.manifests import CollectionRecord

# Points reach Python as lists of floats, eight times the size of the arrays they become.
_POINTS_PER_READ = 2048
_POINTS_PER_UPDATE = 256
_SPARE_BYTES = 100_000_000
_ADVICE = "Unless the disk is full or another program has it open, run: wcs-ingest rebuild"
# Optimising copies a segment, so its size bounds the memory and the spare disk that it takes.
_SEGMENT_KILOBYTES = 500_000


class EdgeStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unoptimized_bytes = 0
        with self._reporting("open"):
            self._shard = edge.EdgeShard.load(str(folder))

    @classmethod
    def create(cls, folder: Path, record: CollectionRecord) -> "EdgeStore":
        vector = edge.EdgeVectorParams(
            record.encoder.dimension,
            edge.Distance.Dot,
            datatype=edge.VectorStorageDatatype.Float16,
            memory=edge.Memory.Cold,
        )
        config = edge.EdgeConfig(
            vectors={VECTOR_NAME: vector},
            # No graph: a few dozen queries scan quantised vectors sooner than one could be built.
            hnsw_config=edge.HnswIndexConfig(m=0, ef_construct=100, full_scan_threshold=10_000),
            # Cold is mapped, and read when a query needs it. Cached reads it all on opening.
            quantization_config=edge.ScalarQuantizationConfig(
                edge.ScalarType.Int8, 0.999, memory=edge.Memory.Cold
            ),
            optimizers=edge.EdgeOptimizersConfig(max_segment_size=_SEGMENT_KILOBYTES),
        )
        folder.mkdir(parents=True, exist_ok=True)
        shard = edge.EdgeShard.create(str(folder), config)
        point = edge.Point(RECORD_ID, {}, record.model_dump())
        shard.update(edge.UpdateOperation.upsert_points([point]))
        shard.flush()
        shard.close()
        return cls(folder)

    def record(self) -> CollectionRecord:
        points = self._shard.retrieve([RECORD_ID], True, False)
        payload = points[0].payload if points else None
        return parse_record(CollectionRecord, json.dumps(payload), self._folder)

    def upsert(self, ids: Sequence[int], vectors: Floats, payloads: Sequence[PagePayload]) -> None:
        points = (
            edge.Point(id_, {VECTOR_NAME: vector.tolist()}, cast(dict[str, Any], payload))
            for id_, vector, payload in zip(ids, vectors, payloads, strict=True)
        )
        # On a full disk, a write to a mapped file kills the process without a word.
        if shutil.disk_usage(self._folder).free < _SPARE_BYTES + 4 * vectors.nbytes:
            raise WcsError(f"The disk of {self._folder} is full. Free some space, and run again.")
        with self._reporting("write to"):
            for some in chunks(points, _POINTS_PER_UPDATE):
                self._shard.update(edge.UpdateOperation.upsert_points(some))
            self._shard.flush()
        self._unoptimized_bytes += vectors.size * 2
        if self._unoptimized_bytes > 0.75 * _SEGMENT_KILOBYTES * 1024:
            self.optimize()

    def optimize(self) -> None:
        self._unoptimized_bytes = 0
        with self._reporting("write to"):
            self._shard.optimize()

    def count(self) -> int:
        return self._shard.count(edge.CountRequest(exact=True)) - 1

    def search(
        self, queries: Floats, limit: int, threshold: float | None = None, exact: bool = False
    ) -> list[Ranking]:
        quantization = edge.QuantizationSearchParams(ignore=exact, rescore=True, oversampling=2)
        requests = [
            edge.QueryRequest(
                limit,
                query=edge.Query.Nearest(query, VECTOR_NAME),
                score_threshold=threshold,
                params=edge.SearchParams(exact=exact, quantization=quantization),
            )
            for query in queries.tolist()
        ]
        return list(map(Ranking.of, self._shard.query_batch(edge.QueryBatchRequest(requests))))

    def ids(self, limit: int, start: int = 1) -> list[int]:
        request = edge.ScrollRequest(start, limit, with_payload=False, with_vector=False)
        return [cast(int, point.id) for point in self._shard.scroll(request)[0]]

    def vectors(self, ids: Sequence[int]) -> Floats:
        rows = (point.vector[VECTOR_NAME] for point in self._retrieve(ids, vectors=True))
        values = np.fromiter(chain.from_iterable(rows), np.float32, len(ids) * self._dimension)
        return values.reshape(len(ids), self._dimension)

    def payloads(self, ids: Sequence[int]) -> list[PagePayload]:
        return [point.payload for point in self._retrieve(ids, vectors=False)]

    def close(self) -> None:
        self._shard.close()

    @cached_property
    def _dimension(self) -> int:
        return self.record().encoder.dimension

    def _retrieve(self, ids: Sequence[int], vectors: bool) -> Iterator[Any]:
        for wanted in chunks(ids, _POINTS_PER_READ):
            points = self._shard.retrieve(list(wanted), not vectors, vectors)
            found = {point.id: point for point in points}
            yield from (found[id_] for id_ in wanted)

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Qdrant Edge raises bare Exceptions.
            raise WcsError(
                f"Cannot {action} {self._folder} ({first_line(error)}). {_ADVICE}"
            ) from error
