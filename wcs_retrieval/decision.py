"""What a classifier makes of one text."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wcs_retrieval.arrays import Floats, Ints
from wcs_retrieval.errors import WcsError

if TYPE_CHECKING:
    from wcs_retrieval.classifier import Classifier

# A label's probability, as a share of the likeliest's.
_NEARLY_TIED = 0.8
# How far a label clears the threshold, as a share of how far the closest does.
_CLEARANCE = 1 / 3
_EXPLAINING_CATEGORIES = 3


@dataclass(frozen=True)
class Decision:
    """An empty text has no label, and NaN for its probabilities."""

    text: str
    # These two follow the order of the classifier's `labels`.
    probabilities: Floats
    closeness: Floats  # on the scale of a cosine
    _vector: Floats
    _classifier: "Classifier"

    @property
    def fits(self) -> bool:
        """Whether the text is near enough to any label to be given one."""
        threshold = self._classifier.head.settings.none_below
        if threshold is None:
            raise WcsError("This method's models always choose a label. Leave out --allow-none.")
        return bool(self.closeness.max() >= threshold)

    def top(self, count: int = 1) -> dict[str, float]:
        """The likeliest labels, with their probabilities."""
        return self._named(np.argsort(-self.probabilities, kind="stable")[:count])

    def applying(self) -> dict[str, float]:
        """The likeliest label, any nearly tied with it, and any that the text is close to."""
        shares = self.probabilities / self.probabilities.max()
        above = self.closeness - (self._classifier.head.settings.applies_above or np.inf)
        close = above > max(0, _CLEARANCE * above.max())
        chosen = np.flatnonzero((shares >= _NEARLY_TIED) | close)
        return self._named(chosen[np.argsort(-shares[chosen], kind="stable")])

    def categories(self) -> list[str]:
        """Of the categories that the likeliest label matched, those nearest to the text."""
        head, labels = self._classifier.head, self._classifier.manifest.labels
        if not head.categories.size:
            raise WcsError("This model learned from no categories. Leave out --explain.")
        label = int(self.probabilities.argmax())
        names = labels[label].categories if self.text else []
        start = sum(len(earlier.categories) for earlier in labels[:label])
        nearness = head.categories[start : start + len(names)] @ self._vector
        return [names[row] for row in np.argsort(-nearness)[:_EXPLAINING_CATEGORIES]]

    def _named(self, labels: Ints) -> dict[str, float]:
        names = self._classifier.labels
        return {names[n]: float(self.probabilities[n]) for n in labels.tolist() if self.text}
