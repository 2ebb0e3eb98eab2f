"""The batched nearest-label query, and the category-label pairs in its results."""

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.retrieval.matches import read_matches
from wcs_retrieval.retrieval.nearest import nearest_pages
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step


class FindPages(Step):
    """Each label's best pages by rank, so that there is no threshold to choose."""

    needs = "index"
    pages: int = 6000  # in all, enough to hold the categories that the fine-tune takes
    fewest: int = 10  # for each label, however many labels there are
    share_of_index: float = 0.1  # in a small index, a label's thousandth page is off its topic

    def run(self, draft: Draft) -> None:
        budget = min(self.pages, int(self.share_of_index * draft.index_pages))
        _query(draft, max(self.fewest, budget // len(draft.labels.names)), None)


class SelectPages(Step):
    """Every page above a cosine. Pairs accumulate when the step is repeated."""

    needs = "index"
    threshold: float

    def check(self, draft: Draft) -> None:
        if not draft.index:
            raise WcsError("The published method needs an index. Make one: wcs-ingest wikipedia")

    def run(self, draft: Draft) -> None:
        _query(draft, None, self.threshold)
        if not draft.pairs.positives():
            best = nearest_pages(draft.store, draft.terms, draft.labels.owners, 1)
            ranked = sorted(zip(best.scores, best.labels, strict=True), reverse=True)[:20]
            scores = ", ".join(f"{draft.labels.names[n]} {score:.2f}" for score, n in ranked)
            raise WcsError(
                f"No page with a category scores above {self.threshold}. The best scores are: "
                f"{scores}. Lower --threshold, or leave out --as-published."
            )


def _query(draft: Draft, top: int | None, threshold: float | None) -> None:
    queries = draft.terms if draft.queries is None else draft.queries
    draft.hits = nearest_pages(draft.store, queries, draft.labels.owners, top, threshold)
    draft.matches = read_matches(draft.store, draft.hits, draft.labels)
    draft.pairs.add(draft.matches.values())
