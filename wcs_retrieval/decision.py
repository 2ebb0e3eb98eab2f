"""What a classifier makes of one text."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wcs_retrieval.arrays import Floats
from wcs_retrieval.errors import WcsError

if TYPE_CHECKING:
    from wcs_retrieval.classifier import Classifier

# A further label applies if it is at least this likely, as a share of the likeliest.
_APPLIES = 0.4
_EXPLAINING_CATEGORIES = 3


@dataclass(frozen=True)
class Decision:
    """An empty text has no label, and NaN for its probabilities."""

    text: str
    probabilities: Floats  # in the order of `classes_`
    closeness: float  # to the nearest label, on the scale of a cosine
    _vector: Floats
    _classifier: "Classifier"

    @property
    def fits(self) -> bool:
        """Whether the text is near enough to any label to be given one."""
        threshold = self._classifier.head.settings.none_below
        if threshold is None:
            raise WcsError("This method's models always choose a label. Leave out --allow-none.")
        return self.closeness >= threshold

    def top(self, count: int = 1) -> dict[str, float]:
        """The likeliest labels, with their probabilities."""
        order = np.argsort(-self.probabilities, kind="stable")[: count if self.text else 0]
        return {self._classifier.classes_[n]: float(self.probabilities[n]) for n in order}

    def applying(self) -> dict[str, float]:
        """Every label that applies, the likeliest first."""
        return self.top(int((self.probabilities >= _APPLIES * self.probabilities.max()).sum()))

    def categories(self) -> list[str]:
        """Of the categories that the likeliest label matched, those nearest to the text."""
        head, labels = self._classifier.head, self._classifier.manifest.labels
        if not head.categories.size:
            raise WcsError("This model was trained without an index, so it has no categories.")
        label = int(self.probabilities.argmax())
        names = labels[label].categories if self.text else []
        start = sum(len(earlier.categories) for earlier in labels[:label])
        nearness = head.categories[start : start + len(names)] @ self._vector
        return [names[row] for row in np.argsort(-nearness)[:_EXPLAINING_CATEGORIES]]
