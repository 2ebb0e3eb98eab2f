"""A page as the index stores it, whatever its source."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import NamedTuple

from wcs_ingest.maintenance import is_maintenance
from wcs_retrieval.arrays import Floats
from wcs_schemas.collection import PagePayload, page_id

MAX_CATEGORIES = 1000
MAX_NAME_CHARACTERS = 500
MAX_URL_CHARACTERS = 2000
# Bounds the text of a script that puts no spaces between its words.
CHARACTERS_PER_WORD = 40


class Record(NamedTuple):
    """What a source has read, before any limit or mark."""

    corpus: str
    source_id: str
    title: str
    url: str
    text: str
    categories: Sequence[str]
    maintenance_categories: Sequence[str] = ()
    vector: Floats | None = None


class Page(NamedTuple):
    id: int
    digest: int
    payload: PagePayload

    @classmethod
    def of(cls, payload: PagePayload) -> "Page":
        parts = [payload["title"], payload["url"], payload["text"], *payload["categories"], ""]
        digest = sha256("\0".join(parts + payload["maintenance_categories"]).encode()).digest()
        id_ = page_id(payload["corpus"], payload["source_id"])
        return cls(id_, int.from_bytes(digest[:8], signed=True), payload)

    def hiding(self, hidden: Collection[str]) -> "Page":
        """This page with the `hidden` categories marked as maintenance."""
        moved = [name for name in self.payload["categories"] if name in hidden]
        if not moved:
            return self
        payload = self.payload.copy()
        payload["categories"] = [name for name in payload["categories"] if name not in hidden]
        payload["maintenance_categories"] = sorted(payload["maintenance_categories"] + moved)
        return Page.of(payload)


def make_page(record: Record, max_words: int) -> Page:
    topical, marked = [], set(_names(record.maintenance_categories))
    for name in _names(record.categories):
        if is_maintenance(name):
            marked.add(name)
        elif name not in marked:
            topical.append(name)
    words = record.text.lstrip()[: max_words * CHARACTERS_PER_WORD].split(None, max_words)
    return Page.of(
        PagePayload(
            corpus=record.corpus,
            source_id=record.source_id,
            title=record.title[:MAX_NAME_CHARACTERS],
            url=record.url[:MAX_URL_CHARACTERS],
            text=" ".join(words[:max_words]),
            categories=topical,
            maintenance_categories=sorted(marked),
        )
    )


def _names(categories: Sequence[str]) -> Collection[str]:
    names = (name.strip()[:MAX_NAME_CHARACTERS] for name in categories[:MAX_CATEGORIES])
    return dict.fromkeys(filter(None, names))
