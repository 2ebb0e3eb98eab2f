"""What the Wikipedia topics around a text say of it, which is steadier than the text alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from wcs_retrieval.base.arrays import Floats, weights_of_nearest
from wcs_retrieval.model.scoring import TermScorer


@dataclass(frozen=True, eq=False)
class Topics(TermScorer):
    kind = "topics"
    centres: Floats
    cosines: Floats  # a row for each topic and a column for each term
    neighbours: int
    temperature: float

    def scores(self, vectors: Floats, texts: Sequence[str]) -> Floats:
        around = weights_of_nearest(vectors, self.centres, self.neighbours, self.temperature)
        return around @ self.cosines
