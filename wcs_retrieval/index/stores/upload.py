"""Upsert requests, written straight to JSON.

The client would check and print every float, at 17 digits. A float16 has only 65,536 values,
so here each one's shortest text is looked up in a table.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.index.stores import Payload
from wcs_schemas.collection import VECTOR_NAME

# Well under the server's 32 MB, so that a few thousand pages make several parallel requests.
REQUEST_BYTES = 2_000_000


def upsert_bodies(
    ids: Sequence[int], vectors: Floats, payloads: Sequence[Payload], max_points: int
) -> Iterator[bytes]:
    # Requests race, so only a repeated id's last version is sent.
    pages = dict(zip(ids, zip(vectors.astype(np.float16), payloads, strict=True), strict=True))
    batch: list[tuple[bytes, bytes, bytes]] = []
    size = 0
    for id_, (vector, payload) in pages.items():
        point = (b"%d" % id_, _vector_json(vector), to_json(payload))
        length = sum(map(len, point))
        if batch and (size + length > REQUEST_BYTES or len(batch) == max_points):
            yield _body(batch)
            batch, size = [], 0
        batch.append(point)
        size += length
    if batch:
        yield _body(batch)


def _body(batch: list[tuple[bytes, bytes, bytes]]) -> bytes:
    ids, vectors, payloads = (b",".join(column) for column in zip(*batch, strict=True))
    template = b'{"batch":{"ids":[%b],"vectors":{"%b":[%b]},"payloads":[%b]}}'
    return template % (ids, VECTOR_NAME.encode(), vectors, payloads)


def _vector_json(vector: NDArray[np.float16]) -> bytes:
    padded = _float16_texts().take(vector.view(np.uint16)).tobytes()
    return b"[%b]" % padded.translate(None, b"\0")[:-1]


@cache
def _float16_texts() -> NDArray[np.bytes_]:
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    return np.strings.add(values.astype("S11"), b",")
