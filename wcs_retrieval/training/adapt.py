"""Adapting a head to unlabelled texts, by clustering them around the labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wcs_retrieval.arrays import Floats, softmax, unit_length
from wcs_retrieval.head import Head
from wcs_retrieval.neighbours import nearest
from wcs_retrieval.progress import log

_ROUNDS = 6
_NEIGHBOURS = 5
_WHITENING = 0.3
_ANCHOR = 0.5
_GAIN = 18
_RECENTRING = 0.5
# Between these, labels go from evenly used to lopsided: 0 is uniform and 1 is one label alone.
_EVEN, _LOPSIDED = 0.04, 0.06
_TEXTS_PER_LABEL = 20
_LENIENCE = 1.6


def adapt(head: Head, vectors: Floats, texts: Sequence[str]) -> Head:
    """Clustering gains most, but splits a label that holds most of the texts between its
    rivals. So where the labels look lopsided, the head stays as it is.
    """
    closeness = head.closeness(vectors, texts)
    # A text that fits no label must not pull one towards itself.
    fitting = closeness.max(1) >= (head.settings.none_below or 0) - _LENIENCE / head.settings.scale
    if fitting.sum() <= _NEIGHBOURS:
        log.warning("Too few of the texts fit the labels to adapt to them.")
        return head
    vectors, logits = vectors[fitting], head.logits(vectors, closeness)[fitting]
    evidence = min(1, len(vectors) / (_TEXTS_PER_LABEL * logits.shape[1]))
    evenness = float(np.interp(_lopsidedness(logits), (_EVEN, _LOPSIDED), (1, 0)))
    if not evenness:
        log.warning("The texts go mostly to a few labels, so adapting could do harm. Left out.")
        return head
    strength = evidence * evenness
    scale = head.settings.scale * (1 - strength * (1 - _ANCHOR))
    settings = head.settings.model_copy(update={"scale": scale})
    adaptation = (strength * _cluster(vectors, logits)).astype(np.float32)
    return replace(head, settings=settings, adaptation=adaptation)


def _lopsidedness(logits: Floats) -> float:
    shares = np.bincount(logits.argmax(1)) / len(logits)
    shares = shares[shares > 0]
    return float(1 + (shares * np.log(shares)).sum() / np.log(logits.shape[1]))


def _cluster(vectors: Floats, logits: Floats) -> Floats:
    """Soft k-means on partly whitened vectors, anchored to the labels' own scores."""
    mean = vectors.mean(0)
    variances, axes = np.linalg.eigh(np.cov(vectors, rowvar=False))
    whiten = (axes * (variances + variances.mean()) ** -_WHITENING).astype(np.float32)
    points = (vectors - mean) @ whiten
    whiten /= np.linalg.norm(points, axis=1).mean()
    points = unit_length(points)
    neighbours = nearest(points, points, _NEIGHBOURS + 1)[1][:, 1:].numpy()
    recentring = -_ANCHOR * _RECENTRING * logits.mean(0)
    shares = softmax(logits + recentring / _ANCHOR)
    for _ in range(_ROUNDS):
        shares = (shares + shares[neighbours].mean(1)) / 2
        sums = shares.T @ points
        lengths = np.maximum(np.linalg.norm(sums, axis=1), 1)
        # Each text is left out of the centres that it is scored against.
        pull = (points @ sums.T - shares) / lengths
        shares = softmax(_ANCHOR * logits + recentring + _GAIN * pull)
    weights = _GAIN * (sums / lengths[:, None]) @ whiten.T
    return np.column_stack([weights, recentring - weights @ mean])
