"""The Qdrant collection: one point per page, and one that records the encoder."""

from hashlib import blake2b
from typing import TypedDict

DEFAULT_COLLECTION = "wcs-pages"

# A named vector, so that the record can be a point without one and no search finds it.
# Unit length, float16, compared by dot product.
VECTOR_NAME = "page"

# This point's payload is a CollectionRecord.
RECORD_ID = 0


class PagePayload(TypedDict):
    corpus: str
    source_id: str
    title: str
    url: str
    text: str
    categories: list[str]
    maintenance_categories: list[str]


def page_id(corpus: str, source_id: str) -> int:
    """A page's id in both stores, from 1 to 2**63 - 1.

    Being a hash, it is the same on every machine, and the lowest ids are a fair sample.
    """
    digest = blake2b(f"{corpus}\0{source_id}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1 or 1
