"""A page as the index stores it, whatever its source."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from wcs_ingest.maintenance import is_maintenance
from wcs_schemas.collection import PagePayload, page_id


class Page(NamedTuple):
    id: int
    digest: int
    payload: PagePayload

    @classmethod
    def of(cls, payload: PagePayload) -> "Page":
        corpus, source_id = payload["corpus"], payload["source_id"]
        parts = [corpus, source_id, payload["title"], payload["url"], payload["text"]]
        parts += [*payload["categories"], "", *payload["maintenance_categories"]]
        digest = sha256("\0".join(parts).encode()).digest()
        return cls(page_id(corpus, source_id), int.from_bytes(digest[:8], signed=True), payload)


def make_page(
    corpus: str,
    source_id: str,
    title: str,
    url: str,
    text: str,
    categories: Iterable[str],
    max_words: int,
) -> Page:
    names = dict.fromkeys(filter(None, map(str.strip, categories)))
    return Page.of(
        PagePayload(
            corpus=corpus,
            source_id=source_id,
            title=title,
            url=url,
            text=" ".join(text.split(None, max_words)[:max_words]),
            categories=[name for name in names if not is_maintenance(name)],
            maintenance_categories=[name for name in names if is_maintenance(name)],
        )
    )
