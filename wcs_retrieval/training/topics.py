"""Wikipedia's topics: clusters of pages, over which labels and texts are smoothed."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from wcs_retrieval.arrays import Floats, Ints, unit_length
from wcs_retrieval.head import Head
from wcs_retrieval.neighbours import mean_of_nearest, nearest

_MAX_TOPICS = 4096
_PAGES_PER_TOPIC = 4
_ROUNDS = 2
_TEMPERATURE = 0.1
_TEXT_SMOOTHING = 1.2
# Broad labels, smoothed, score this much lower on their own texts than narrow ones do.
_LOWERING = 0.12
# Between these cosines of rival labels' surroundings, trust in the index falls from 1 to 0.
_DISTINCT, _ALIKE = 0.6, 0.8
# With fewer pages than this, the topics are too coarse to be trusted in full.
_ENOUGH_PAGES = 20_000


@dataclass(frozen=True)
class Topics:
    vectors: Floats
    pages: int
    spread: float

    @classmethod
    def of(cls, pages: Floats, spread: float, seed: int) -> "Topics":
        """Spherical k-means."""
        count = min(_MAX_TOPICS, -(-len(pages) // _PAGES_PER_TOPIC))
        points = torch.from_numpy(pages)
        centres = points[np.random.default_rng(seed).permutation(len(pages))[:count]]
        for _ in range(_ROUNDS):
            chosen = nearest(pages, centres.numpy(), 1)[1][:, 0]
            # The small remainder keeps a centre that no page chose where it is.
            sums = (1e-3 * centres).index_add_(0, chosen, points)
            centres = torch.nn.functional.normalize(sums)
        return cls(centres.numpy(), len(pages), spread)

    @property
    def fineness(self) -> float:
        return float(min(1, self.pages / _ENOUGH_PAGES) ** 0.5)

    def distinctness(self, terms: Floats, owners: Ints) -> float:
        """From 0 to 1: how far Wikipedia can tell the labels apart."""
        around = unit_length(self._around(terms, 1 / 64) - self.vectors.mean(0))
        rivals = np.where(owners[:, None] != owners, around @ around.T, -1).max(1)
        return float(np.interp(rivals.mean(), (_DISTINCT, _ALIKE), (1, 0)))

    def widen(self, terms: Floats, trust: float) -> Floats:
        """Move each term towards the topics around it."""
        return unit_length(terms + trust * self._around(terms, 1 / 32))

    def smooth(self, head: Head, trust: float) -> Head:
        """Score a text partly by itself and partly by the topics around it."""
        own = 1 / (1 + _TEXT_SMOOTHING * trust)
        settings = {"neighbours": self._count(1 / 128), "temperature": _TEMPERATURE * self.spread}
        if head.settings.applies_above:
            settings["applies_above"] = (
                head.settings.applies_above - _LOWERING * trust * self.spread
            )
        return replace(
            head,
            settings=head.settings.model_copy(update=settings),
            weights=own * head.weights,
            topics=self.vectors,
            topic_scores=(1 - own) * self.vectors @ head.weights.T,
        )

    def _around(self, terms: Floats, share: float) -> Floats:
        count, temperature = self._count(share), _TEMPERATURE * self.spread
        return mean_of_nearest(terms, self.vectors, self.vectors, count, temperature)

    def _count(self, share: float) -> int:
        return min(len(self.vectors), max(4, round(share * len(self.vectors))))
