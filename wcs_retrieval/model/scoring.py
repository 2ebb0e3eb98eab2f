"""What a scorer is, and how the scorers' shares add up to each label's logit."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from wcs_retrieval.base.arrays import Floats, Ints
from wcs_retrieval.labels import best_per_label


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorer(ABC):
    """A field is an array or a JSON value, and is saved with the model."""

    kind: ClassVar[str]
    # Cosines are averaged by their weights, and bonuses are added to that average. The sum is
    # the text's closeness to the term. Logits are added once the closeness has been scaled.
    unit: ClassVar[Literal["cosine", "bonus", "logit"]] = "cosine"
    weight: float = 1

    @abstractmethod
    def scores(self, vectors: Floats, texts: Sequence[str]) -> Floats:
        """A row for each text and a column for each term."""


def score(
    scorers: Sequence[Scorer], scale: float, owners: Ints, vectors: Floats, texts: Sequence[str]
) -> tuple[Floats, Floats]:
    """Each text's closeness to each label, and its logit. A label counts by its best term."""

    def total(unit: str) -> Any:
        return sum(one.weight * one.scores(vectors, texts) for one in scorers if one.unit == unit)

    closeness = total("cosine") / sum(one.weight for one in scorers if one.unit == "cosine")
    closeness += total("bonus")
    logits = scale * closeness + total("logit")
    return best_per_label(closeness, owners), best_per_label(logits, owners)
