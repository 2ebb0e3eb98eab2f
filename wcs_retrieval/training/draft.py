"""What a training method produces, and what it can tell the user about each label."""

from dataclasses import dataclass, field

import numpy as np

from wcs_retrieval.arrays import Floats, unit_length
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.head import Head
from wcs_retrieval.labels import Labels
from wcs_retrieval.matches import Matches, commonest_categories
from wcs_retrieval.search import Hits
from wcs_retrieval.store import VectorStore
from wcs_schemas.manifests import LabelRecord

_SUMMARY_PAGES = 100
_LISTED_PAGES = 8
_LISTED_CATEGORIES = 40
_ALL_LISTED_CATEGORIES = 4000
_WEAK_SCORE = 0.3
_FEW_PAGES = 5
_HIGH_OVERLAP = 0.8
_NAMED_IN_A_WARNING = 8


@dataclass(frozen=True)
class Draft:
    encoder: Encoder
    head: Head
    labels: list[LabelRecord]
    index_pages: int = 0
    losses: list[float] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # From 0 to 1: how far the default method leant on the index.
    trust: float = 0


@dataclass(frozen=True)
class Summary:
    labels: list[LabelRecord]
    category_vectors: Floats
    warnings: list[str]


def bare_records(labels: Labels) -> list[LabelRecord]:
    phrases: list[list[str]] = [[] for _ in labels.names]
    for term in labels.terms:
        phrases[term.label].append(term.description or term.name)
    return [
        LabelRecord(name=name, matched_by=own)
        for name, own in zip(labels.names, phrases, strict=True)
    ]


def summarise(
    store: VectorStore, labels: Labels, hits: Hits, matches: Matches, terms: Floats, spread: float
) -> Summary:
    """Describe each label by its best pages. `terms` are the plain vectors of its names."""
    records, means, category_vectors = [], [], []
    listed = max(3, min(_LISTED_CATEGORIES, _ALL_LISTED_CATEGORIES // len(labels.names)))
    for label, record in enumerate(bare_records(labels)):
        pages = matches[record.name][:_SUMMARY_PAGES]
        vectors = store.vectors(hits.ids[hits.labels == label][: len(pages)].tolist())
        categories = [name for name, _ in commonest_categories(pages, listed)]
        for name in categories:
            category_vectors.append(vectors[[name in page.categories for page in pages]].sum(0))
        means.append(vectors.sum(0))
        found = {
            "pages": [page.title for page in pages[:_LISTED_PAGES]],
            "categories": categories,
            "best_score": float((vectors @ terms[labels.owners == label].T).max(initial=0)),
        }
        records.append(record.model_copy(update=found))
    records = _with_rivals(records, unit_length(np.array(means)), spread)
    stacked = np.array(category_vectors, np.float32).reshape(-1, terms.shape[1])
    return Summary(records, unit_length(stacked), _warnings(records, spread))


def _with_rivals(records: list[LabelRecord], means: Floats, spread: float) -> list[LabelRecord]:
    overlaps = 1 - (1 - means @ means.T) / spread
    np.fill_diagonal(overlaps, -np.inf)
    return [
        record.model_copy(update={"rival": records[row.argmax()].name, "overlap": float(row.max())})
        if record.pages
        else record
        for record, row in zip(records, overlaps, strict=True)
    ]


def _warnings(records: list[LabelRecord], spread: float) -> list[str]:
    weak = [
        repr(record.name)
        for record in records
        if len(record.pages) < _FEW_PAGES
        or (record.best_score or 0) < 1 - spread + _WEAK_SCORE * spread
    ]
    overlapping = {
        " and ".join(sorted(map(repr, (record.name, record.rival)))): None
        for record in records
        if (record.overlap or 0) >= _HIGH_OVERLAP
    }
    warnings = []
    if weak:
        warnings.append(
            f"The index has little on {_some(weak)}. Such a label still works, by its name. "
            "A line like `name = a better-known phrase`, or more pages, may help."
        )
    if overlapping:
        warnings.append(
            f"These labels match much the same pages: {_some(list(overlapping))}. Merge them, "
            'describe them with `name = "A whole sentence"`, or train with --texts.'
        )
    return warnings


def _some(items: list[str]) -> str:
    more = len(items) - _NAMED_IN_A_WARNING
    return "; ".join(items[:_NAMED_IN_A_WARNING]) + (f"; and {more} more" if more > 0 else "")
