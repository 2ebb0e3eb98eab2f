"""The scorers that are a linear function of a text's vector."""

from collections.abc import Sequence
from dataclasses import dataclass

from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.model.scoring import TermScorer


@dataclass(frozen=True, eq=False)
class Linear(TermScorer):
    directions: Floats  # a row for each term
    bias: Floats | float = 0

    def scores(self, vectors: Floats, texts: Sequence[str]) -> Floats:
        return vectors @ self.directions.T + self.bias


class Names(Linear):
    kind = "names"  # how near the text is to the label's name


class Kinds(Linear):
    kind = "kinds"  # whether the text's subject is such a thing


class Passages(Linear):
    kind = "passages"  # the output layer that the vocabulary method trains


class Clusters(Linear):
    kind, unit = "clusters", "logit"  # format 1's account of --texts
