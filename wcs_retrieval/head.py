"""Everything in a classifier but the encoder: from a text's vector to its labels' scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from wcs_retrieval.arrays import Floats, Ints
from wcs_retrieval.labels import best_per_label
from wcs_retrieval.mentions import Mentions
from wcs_retrieval.neighbours import mean_of_nearest
from wcs_schemas.manifests import HeadSettings


def _nothing() -> Floats:
    return np.empty((0, 0), np.float32)


@dataclass(frozen=True)
class Head:
    settings: HeadSettings
    # A row for each term, that is, each way of matching a label.
    owners: Ints
    weights: Floats
    bias: Floats
    # Wikipedia's topics, and what each adds to the terms' scores of a text near it.
    topics: Floats = field(default_factory=_nothing)
    topic_scores: Floats = field(default_factory=_nothing)
    # Learned from unlabelled texts: a row for each label, with the bias in the last column.
    adaptation: Floats = field(default_factory=_nothing)
    # A vector for each category in the manifest, to explain decisions by.
    categories: Floats = field(default_factory=_nothing)

    def closeness(self, vectors: Floats, texts: Sequence[str]) -> Floats:
        """How well each text fits each label, on the scale of a cosine."""
        settings = self.settings
        scores = vectors @ self.weights.T + self.bias
        if self.topics.size:
            scores += mean_of_nearest(
                vectors, self.topics, self.topic_scores, settings.neighbours, settings.temperature
            )
        if settings.mention_weight:
            scores += settings.mention_weight * self._mentions(texts)
        return best_per_label(scores, self.owners)

    def logits(self, vectors: Floats, closeness: Floats) -> Floats:
        logits = self.settings.scale * closeness
        if self.adaptation.size:
            logits += vectors @ self.adaptation[:, :-1].T + self.adaptation[:, -1]
        return logits

    def save(self, path: Path) -> None:
        arrays = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray) and v.size}
        path.write_bytes(save({name: np.ascontiguousarray(v) for name, v in arrays.items()}))

    @classmethod
    def load(cls, path: Path, settings: HeadSettings) -> "Head":
        return cls(settings, **load_file(path))

    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions(self.settings.term_names)
