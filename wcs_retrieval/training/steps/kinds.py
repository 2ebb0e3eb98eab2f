"""Labels that name kinds of thing, where the question is what a text's subject is.

A page about a pianist is near the topic of music, but its subject is a person. Wikipedia
says so in plural category names: the head noun of "Pianists from Oslo" is "pianists". So
we learn to predict a page's head nouns from its vector, and match the labels to those.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from wcs_retrieval.base.arrays import Floats, unit_length
from wcs_retrieval.base.progress import log
from wcs_retrieval.model.scorers.linear import Kinds
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step

_QUALIFIER = re.compile(
    r" (?:\(|(?:of|in|from|by|at|for|on|to|with|about|who|that|and|set|born|built|[a-z]+ed) ).*"
)


class LearnKinds(Step):
    needs = "index"
    testing_pages: int = 8000  # few, as every run reads them and most labels are not kinds
    pages: int = 25_000  # to learn from, which bounds the time
    fewest_pages: int = 2000  # with fewer, the counts of nouns are noise
    nouns: int = 600  # the commonest; the rest have too few pages each
    share_of_labels: float = 0.6  # a few topics, such as Sport, have common plurals too
    ridge: float = 0.5  # keeps the map from following directions that few pages vary in
    share: float = 0.85  # of the score; the rest settles what the kind alone cannot
    sharpening: float = 1.5  # these scores lie closer together than cosines do

    def run(self, draft: Draft) -> None:
        def read(start: int, end: int) -> list[list[str]]:
            return [page["categories"] for page in draft.store.payloads(draft.sample[start:end])]

        categories = read(0, self.testing_pages) if draft.distinctness else []
        if not self._are_kinds(draft, categories):
            return
        log.info("The labels name kinds of thing, so texts are sorted by what their subject is.")
        draft.queries, bias = self._learn(draft, categories + read(self.testing_pages, self.pages))
        draft.scorers.append(Kinds(draft.queries, bias, weight=self.share / (1 - self.share)))
        draft.breadth = 1  # A kind of thing is found among many topics.
        draft.recalibrate(scale=self.sharpening * draft.calibration.scale)

    def _are_kinds(self, draft: Draft, categories: Sequence[Sequence[str]]) -> bool:
        """Whether most labels are singulars whose plurals head more categories than they do."""
        counts = _count_nouns(categories)
        common = dict(counts.most_common(self.nouns))
        votes = [
            common.get(head_noun(plural(term.name)), 0) > counts[head_noun(term.name)]
            for term in draft.labels.terms
        ]
        return len(categories) >= self.fewest_pages and bool(np.mean(votes) >= self.share_of_labels)

    def _learn(self, draft: Draft, categories: Sequence[Sequence[str]]) -> tuple[Floats, Floats]:
        nouns = [noun for noun, _ in _count_nouns(categories).most_common(self.nouns)]
        noun_vectors = draft.encoder.embed(nouns, "query")
        centre = noun_vectors.mean(0)
        by_noun = dict(zip(nouns, unit_length(noun_vectors - centre), strict=True))
        found = [sorted(by_noun.keys() & map(head_noun, names)) for names in categories]
        targets = unit_length(np.array([sum(by_noun[one] for one in own) for own in found if own]))
        pages = draft.page_vectors[[row for row, own in enumerate(found) if own]]
        mean = pages.mean(0)
        pages -= mean
        scatter = pages.T @ pages
        scatter += self.ridge * scatter.diagonal().mean() * np.eye(len(mean), dtype=np.float32)

        names = [term.name for term in draft.labels.terms]
        one, many = (draft.encoder.embed(form, "query") for form in (names, [*map(plural, names)]))
        asked = unit_length(one + many) - centre
        weights = np.linalg.solve(scatter, pages.T @ (targets @ asked.T)).T
        # Scaled and shifted to look like cosines, as the scores that they are averaged with do.
        weights = unit_length(weights) * draft.spread**0.5
        return weights, 1 - draft.spread - weights @ mean


@lru_cache(1 << 17)
def head_noun(name: str) -> str:
    return _QUALIFIER.sub("", name).rpartition(" ")[2].lower()


def plural(name: str) -> str:
    """`mode of travel` becomes `modes of travel`."""
    start = _QUALIFIER.sub("", name)
    ending = "es" if start.endswith(("s", "x", "ch", "sh")) else "s"
    return (re.sub(r"(?<=[^aeiou])y$", "ie", start) + ending + name[len(start) :]).lower()


def _count_nouns(categories: Sequence[Sequence[str]]) -> Counter[str]:
    nouns = (noun for names in categories for noun in dict.fromkeys(map(head_noun, names)))
    return Counter(noun for noun in nouns if noun.isalpha())
