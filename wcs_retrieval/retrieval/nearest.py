"""The nearest-label query: each label's pages, where a page counts for its best label only."""

from dataclasses import dataclass

import numpy as np
from more_itertools import chunked

from wcs_retrieval.base.arrays import Floats, Ints
from wcs_retrieval.index import Ranking, VectorStore
from wcs_retrieval.labels import best_per_label

_FIRST_THRESHOLD_DEPTH = 1024
_DEEPEN = 4
# Unless the query is exact, a label that loses nearly all its candidates stops looking here.
_MAX_DEPTH_PER_PAGE = 32
_STEPS_PER_TOP = 4
_RESCORED_TOGETHER = 4096
# The stores round the query to float16, and `_rescore` does not.
_ROUNDING = 2e-4


@dataclass(frozen=True)
class Hits:
    """One row per page, ordered by label and then by falling score."""

    ids: Ints
    labels: Ints
    scores: Floats

    def take(self, rows: Ints) -> "Hits":
        return Hits(self.ids[rows], self.labels[rows], self.scores[rows])

    def ranks(self) -> Ints:
        return np.arange(len(self.ids)) - np.searchsorted(self.labels, self.labels)


def nearest_pages(
    store: VectorStore,
    queries: Floats,
    owners: Ints,
    top: int | None,
    threshold: float | None = None,
    exact: bool = False,
) -> Hits:
    """Each label's `top` pages, or all, that score above `threshold`.

    `queries` has a row per term, and `owners` gives each row's label. One batched query
    nearly always suffices; only the terms whose lists may hide a better page ask again.
    """
    depth = 2 * top if top else _FIRST_THRESHOLD_DEPTH
    seen = _rescore(store, np.empty(0, np.int64), queries, owners)
    unsettled = np.arange(len(queries))
    while True:
        rankings = store.search(queries[unsettled], depth, threshold, exact)
        # Fetching a vector is dear, so each list is read only as far as it can still matter.
        step = -(-top // _STEPS_PER_TOP) if top else depth
        for start in range(0, depth, step):
            to_beat = _scores_to_beat(seen, top, owners)[unsettled]
            if not len(candidates := _contenders(rankings, slice(start, start + step), to_beat)):
                break
            fresh = np.setdiff1d(candidates, seen.ids)
            seen = _merge(seen, _rescore(store, fresh, queries, owners))
        last_scores = [scores[-1] if len(scores) == depth else -np.inf for _, scores in rankings]
        unsettled = unsettled[last_scores > _scores_to_beat(seen, top, owners)[unsettled]]
        gave_up = top and threshold is None and not exact and depth >= top * _MAX_DEPTH_PER_PAGE
        if gave_up or not len(unsettled):
            return seen.take(np.flatnonzero(seen.ranks() < top)) if top else seen
        depth *= _DEEPEN


def _scores_to_beat(seen: Hits, top: int | None, owners: Ints) -> Floats:
    """For each term, the least that a page needs to get into its label's `top`."""
    to_beat = np.full(owners.max() + 1, -np.inf, np.float32)
    if top:
        last = seen.take(np.flatnonzero(seen.ranks() == top - 1))
        to_beat[last.labels] = last.scores - _ROUNDING
    return to_beat[owners]


def _contenders(rankings: list[Ranking], places: slice, to_beat: Floats) -> Ints:
    lists = zip(rankings, to_beat, strict=True)
    return np.concatenate([ids[places][scores[places] >= least] for (ids, scores), least in lists])


def _rescore(store: VectorStore, ids: Ints, queries: Floats, owners: Ints) -> Hits:
    """A page in one label's list may belong to a label whose list it missed."""
    labels, best = np.empty(len(ids), np.int64), np.empty(len(ids), np.float32)
    for rows in chunked(range(len(ids)), _RESCORED_TOGETHER):
        scores = best_per_label(store.vectors(ids[rows].tolist()) @ queries.T, owners)
        labels[rows], best[rows] = scores.argmax(1), scores.max(1)
    return Hits(ids, labels, best)


def _merge(first: Hits, second: Hits) -> Hits:
    both = Hits(*map(np.concatenate, zip(vars(first).values(), vars(second).values(), strict=True)))
    return both.take(np.lexsort((both.ids, -both.scores, both.labels)))
