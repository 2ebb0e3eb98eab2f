"""Adapting a head to unlabelled texts, by clustering them around the labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wcs_retrieval.arrays import Floats, softmax
from wcs_retrieval.head import Head
from wcs_retrieval.progress import log

_ROUNDS = 5
_WHITENING, _RIDGE = 0.3, 0.5
# The weights of the head's own scores, of the clusters, and of how common a label is.
_ANCHOR, _GAIN, _PRIOR = 0.7, 18, 0.6
_RECENTRING = 0.25
# Lopsidedness runs from 0 to 1. A little comes of the names' bias alone, and is evened out.
_EVEN, _LOPSIDED = 0.03, 0.06
# Keeps a label that has no texts from weighing without limit.
_LEAST_SHARE = 0.05
# The head and the clusters see the same evidence, so their sum is too sure.
_SOFTENING = 0.7
_FEWEST_PER_LABEL, _ENOUGH_PER_LABEL, _ENOUGH_TEXTS = 3, 20, 200
_LENIENCE = 1.6


def adapt(head: Head, vectors: Floats, texts: Sequence[str]) -> Head:
    closeness = head.closeness(vectors, texts)
    # A text that fits no label must not pull one towards itself.
    fitting = closeness.max(1) >= (head.settings.none_below or 0) - _LENIENCE / head.settings.scale
    if fitting.sum() < _FEWEST_PER_LABEL * closeness.shape[1]:
        log.warning(f"Only {fitting.sum():,} texts fit the labels, too few to cluster.")
        return head
    vectors, logits = vectors[fitting], head.logits(vectors, closeness)[fitting]
    evidence = min(1, len(vectors) / max(_ENOUGH_TEXTS, _ENOUGH_PER_LABEL * logits.shape[1]))
    scale = head.settings.scale * (1 - evidence * (1 - _SOFTENING * _ANCHOR))
    settings = head.settings.model_copy(update={"scale": scale})
    adaptation = (evidence * _SOFTENING * _cluster(vectors, logits)).astype(np.float32)
    return replace(head, settings=settings, adaptation=adaptation)


def _cluster(vectors: Floats, logits: Floats) -> Floats:
    """Soft k-means, anchored to the head's scores. Returns each label's weights and bias.

    Plain k-means would split a label that holds most of the texts between its rivals. So each
    text weighs less the commoner its label is, and that commonness comes back as a bias.
    """
    mean = vectors.mean(0)
    points, whiten = _whitened(vectors - mean)
    unevenness = float(np.interp(_lopsidedness(logits), (_EVEN, _LOPSIDED), (0, 1)))
    memberships = softmax(2 * logits)
    for _ in range(_ROUNDS):
        commonness = (_shares(memberships) * logits.shape[1] + _LEAST_SHARE) ** unevenness
        weights = memberships @ (1 / commonness)
        weights /= weights.mean()
        middle = weights @ points / len(points)
        centred, parts = points - middle, memberships * weights[:, None]
        sums = parts.T @ centred
        lengths = np.maximum(np.linalg.norm(sums, axis=1), 1)
        # Each text is left out of the centres that it is scored against.
        pull = (centred @ sums.T - parts * np.vecdot(centred, centred)[:, None]) / lengths
        bias = _PRIOR * np.log(commonness) - _ANCHOR * _RECENTRING * weights @ logits / len(logits)
        memberships = softmax(_ANCHOR * logits + bias + _GAIN * pull)
    centres = _GAIN * sums / lengths[:, None]
    directions = centres @ whiten.T
    return np.column_stack([directions, bias - centres @ middle - directions @ mean])


def _whitened(centred: Floats) -> tuple[Floats, Floats]:
    """Points of about unit length whose widest directions are damped, and the map to them."""
    variances, axes = np.linalg.eigh(centred.T @ centred)
    whiten = axes * (variances.clip(0) + _RIDGE * variances.mean() + 1e-6) ** -_WHITENING
    points = centred @ whiten
    length = max(float(np.vecdot(points, points).mean()) ** 0.5, 0.01)
    return points / length, whiten / length


def _shares(scores: Floats) -> Floats:
    counts = np.bincount(scores.argmax(1), minlength=scores.shape[1])
    return counts.astype(np.float32) / len(scores)


def _lopsidedness(logits: Floats) -> float:
    shares = _shares(logits)
    return float(1 + shares @ np.log(shares.clip(1e-9)) / np.log(len(shares)))
