"""From what a source has read to a page that the index can store."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from wcs_ingest.sources.maintenance import is_maintenance
from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.index import Page
from wcs_schemas.collection import PagePayload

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
