"""The texts that the next question may be about.

The judge is too slow for them all. Many a text that looks doubtful is plain to it, so the
question is the best of those that it has seen.
"""

from itertools import compress

import numpy as np

from wcs_retrieval.base.arrays import Flags, Floats
from wcs_retrieval.model.scoring import Scores
from wcs_retrieval.review.choosing import least_sure, most_instructive, unsettled_likeness
from wcs_retrieval.review.student import Student, Taught

# With fewer than these to choose each question from, the user waits for the judge to see more.
_FEWEST, _CHARACTERS_WAITED_FOR = 3, 600


class Candidates:
    def __init__(
        self, student: Student, taught: Taught, pool: Scores, rows: list[int], count: int
    ) -> None:
        """The least sure of the pool's `rows`, enough to choose `count` from."""
        self._student, self._taught = student, taught
        answered, self._counts = pool.rows([]), np.zeros(len(taught.names))
        if found := taught.findings:
            answered, self._counts = found.left_out, found.truths.sum(0)
        scores = pool.rows(rows)
        self._scores = scores.rows(least_sure(self._weigh(scores)[0], count).tolist())
        self._likeness = unsettled_likeness(self._scores, answered, pool)

    def best(self, count: int) -> list[str]:
        if not self._student.base.judge:
            return self._chosen(
                self._weigh(self._scores)[0], np.ones(len(self._likeness), bool), count
            )
        if sum(self._student.has_judged(self._scores.texts)) < _FEWEST * count:
            texts = self.unjudged(_FEWEST * count)
            affordable = (np.cumsum([*map(len, texts)]) <= _CHARACTERS_WAITED_FOR * count).sum()
            if texts:
                self._student.judged(texts[: max(count, affordable)])
        return self._chosen(*self._weigh(self._scores), count)

    def unjudged(self, count: int) -> list[str]:
        """The most promising of those that the judge has not seen."""
        chances, is_judged = self._weigh(self._scores)
        return self._chosen(chances, ~is_judged, count)

    def _chosen(self, chances: Floats, allowed: Flags, count: int) -> list[str]:
        rows = most_instructive(self._likeness, chances, self._counts, allowed, count)
        return [self._scores.texts[row] for row in rows]

    def _weigh(self, scores: Scores) -> tuple[Floats, Flags]:
        """Each label's chances, and the texts for which those include the judge's verdicts."""
        chances = self._taught.chances(scores)
        if (is_judged := np.array(self._student.has_judged(scores.texts))).any():
            judged = self._student.judged([*compress(scores.texts, is_judged)])
            chances[is_judged] = self._taught.chances(judged)
        return chances, is_judged
