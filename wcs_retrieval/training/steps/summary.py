"""What the report can tell the user about each label, from the pages that it matched."""

import numpy as np

from wcs_retrieval.base.arrays import Floats, unit_length
from wcs_retrieval.retrieval.matches import commonest_categories
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step

_LISTED_PAGES = _NAMED_IN_A_WARNING = 8


class DescribeLabels(Step):
    needs = "index"
    pages: int = 100  # of each label; later ones drift from its meaning
    categories: int = 40  # of each label, to explain decisions by
    all_categories: int = 4000  # bounds the model's size, as each has a vector
    few_pages: int = 5  # the index has little on a label with fewer,
    weak_score: float = 0.3  # or with no page as near as this
    high_overlap: float = 0.8  # above it, two labels' pages are much the same

    def run(self, draft: Draft) -> None:
        hits, terms = draft.hits, unit_length(draft.by_template.mean(0))
        listed = max(3, min(self.categories, self.all_categories // len(draft.records)))
        means, sums = [], []
        for label, matched in enumerate(draft.matches.values()):
            pages = matched[: self.pages]
            vectors = draft.store.vectors(hits.ids[hits.labels == label][: len(pages)].tolist())
            categories = [name for name, _ in commonest_categories(pages, listed)]
            sums += [vectors[[name in p.categories for p in pages]].sum(0) for name in categories]
            means.append(vectors.sum(0))
            best = float((vectors @ terms[draft.labels.owners == label].T).max(initial=0))
            titles = [page.title for page in pages[:_LISTED_PAGES]]
            draft.describe(label, pages=titles, categories=categories, best_score=best)
        draft.categories = unit_length(np.array(sums, np.float32).reshape(-1, terms.shape[1]))
        _find_rivals(draft, unit_length(np.array(means)))
        self._warn(draft)

    def _warn(self, draft: Draft) -> None:
        least = 1 - draft.spread + self.weak_score * draft.spread
        if weak := [
            repr(record.name)
            for record in draft.records
            if len(record.pages) < self.few_pages or (record.best_score or 0) < least
        ]:
            draft.warnings.append(
                f"The index has little on {_some(weak)}. Such a label still works, by its name. "
                "A line like `name = a better-known phrase`, or more pages, may help."
            )
        if overlapping := {
            " and ".join(sorted(map(repr, (record.name, record.rival)))): None
            for record in draft.records
            if (record.overlap or 0) >= self.high_overlap
        }:
            draft.warnings.append(
                f"These labels match much the same pages: {_some(list(overlapping))}. Merge them, "
                'describe them with `name = "A whole sentence"`, or train with --texts.'
            )


def _find_rivals(draft: Draft, means: Floats) -> None:
    overlaps = 1 - (1 - means @ means.T) / draft.spread
    np.fill_diagonal(overlaps, -np.inf)
    for label, row in enumerate(overlaps):
        if draft.records[label].pages:
            draft.describe(label, rival=draft.labels.names[row.argmax()], overlap=float(row.max()))


def _some(items: list[str]) -> str:
    more = len(items) - _NAMED_IN_A_WARNING
    return "; ".join(items[:_NAMED_IN_A_WARNING]) + (f"; and {more} more" if more > 0 else "")
