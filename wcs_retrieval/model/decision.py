"""What a classifier makes of one text."""

from dataclasses import dataclass

import numpy as np

from wcs_retrieval.base.arrays import Floats, Ints
from wcs_retrieval.base.errors import WcsError
from wcs_schemas.manifests import Calibration, LabelRecord

_EXPLAINING_CATEGORIES = 3


@dataclass(frozen=True)
class Decision:
    """An empty or unreadable text has no label, and NaN for its probabilities."""

    text: str
    unreadable: bool  # in a language that the encoder does not read
    # These two follow the order of the classifier's `labels`.
    probabilities: Floats
    closeness: Floats  # on the scale of a cosine
    _vector: Floats
    _labels: list[LabelRecord]
    _calibration: Calibration
    _categories: Floats

    @property
    def fits(self) -> bool:
        """Whether the text is near enough to any label to be given one."""
        if self._calibration.none_below is None:
            raise WcsError("This method's models always choose a label. Leave out --allow-none.")
        return self._was_read and bool(self.closeness.max() >= self._calibration.none_below)

    def top(self, count: int = 1) -> dict[str, float]:
        """The likeliest labels, with their probabilities."""
        return self._named(np.argsort(-self.probabilities, kind="stable")[:count])

    def applying(self) -> dict[str, float]:
        """The likeliest label, any nearly tied with it, and any that the text is close to."""
        shares = self.probabilities / self.probabilities.max()
        above = self.closeness - (self._calibration.applies_above or np.inf)
        close = above > max(0, self._calibration.clearance * above.max())
        chosen = np.flatnonzero((shares >= self._calibration.nearly_tied) | close)
        return self._named(chosen[np.argsort(-shares[chosen], kind="stable")])

    def categories(self) -> list[str]:
        """Of the categories that the likeliest label matched, those nearest to the text."""
        if not self._categories.size:
            raise WcsError("This model learned from no categories. Leave out --explain.")
        label = int(self.probabilities.argmax())
        names = self._labels[label].categories if self._was_read else []
        start = sum(len(earlier.categories) for earlier in self._labels[:label])
        nearness = self._categories[start : start + len(names)] @ self._vector
        return [names[row] for row in np.argsort(-nearness)[:_EXPLAINING_CATEGORIES]]

    @property
    def _was_read(self) -> bool:
        return bool(self.text) and not self.unreadable

    def _named(self, labels: Ints) -> dict[str, float]:
        chosen = labels.tolist() if self._was_read else []
        return {self._labels[n].name: float(self.probabilities[n]) for n in chosen}
