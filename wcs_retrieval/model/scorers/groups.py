"""How near a text is to each label's group of the user's unlabelled texts."""

from dataclasses import dataclass

import numpy as np

from wcs_retrieval.base.arrays import Floats, Ints
from wcs_retrieval.encoders import Judge
from wcs_retrieval.model.scoring import Reviser, Scores


@dataclass(frozen=True, eq=False)
class Groups(Reviser):
    kind = "groups"
    labels: Ints  # those that had texts; the others are left as they are
    directions: Floats
    bias: Floats
    keep: float  # the weight that the earlier scorers have among these labels

    def revise(self, scores: Scores, judge: Judge | None) -> None:
        among, own = np.zeros(scores.closeness.shape, bool), np.zeros_like(scores.closeness)
        among[:, self.labels] = True
        own[:, self.labels] = self.weight * (scores.vectors @ self.directions.T + self.bias)
        scores.reorder(self.kind, among, self.keep, own)
