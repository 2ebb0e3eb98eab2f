"""Ridge regression on vectors and phrases, which also gives each example's left-out score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from wcs_retrieval.base.arrays import Floats, Ints

_BLOCK = 4000  # examples solved together; averaging over blocks keeps the time linear
_SHORTEST = 0.01  # the squared length below which a sum has no direction
_MOST_PHRASES, _MOST_PHRASE_SCORES = 60_000, 4_000_000  # bound the model's size


@dataclass(frozen=True)
class Fit:
    directions: Floats
    bias: Floats
    phrases: Ints
    phrase_scores: Floats
    left_out: Floats  # each example's scores, had it not been among them


def middle_and_length(vectors: Floats) -> tuple[Floats, float]:
    """What to take from the vectors and divide them by, to get points of about unit length."""
    mean = vectors.mean(0)
    return mean, max(float(np.linalg.norm(vectors - mean)) / len(vectors) ** 0.5, 0.1)


def fit_ridge(
    points: Floats, phrases: Sequence[Ints], targets: Floats, ridge: float, offset: float
) -> Fit:
    """Points and each text's phrases have about unit length. `offset` is a constant feature."""
    kept, words = _phrase_table(phrases, min(_MOST_PHRASES, _MOST_PHRASE_SCORES // len(targets.T)))
    dense = _with_offset(points, offset)
    duals, corrections = np.empty_like(targets), np.empty_like(targets)
    blocks = -(-len(targets) // _BLOCK)
    # Dealt out by label, so that each block has its share of each.
    order = np.argsort(targets.argmax(1), kind="stable")
    for rows in (order[start::blocks] for start in range(blocks)):
        likeness = _products(dense[rows], words[rows])
        inverse = linalg.inv(likeness + ridge * np.eye(len(rows), dtype=np.float32))
        duals[rows] = inverse @ targets[rows] / blocks
        corrections[rows] = duals[rows] * (1 / inverse.diagonal() - ridge)[:, None]
    weights, phrase_scores = dense.T @ duals, words.T @ duals
    left_out = dense @ weights + words @ phrase_scores - corrections
    return Fit(weights[:-1].T, offset * weights[-1], kept, phrase_scores, left_out)


def likeness_of(points: Floats, phrases: Sequence[Ints], offset: float) -> Floats:
    """How alike each two texts are to the regression."""
    return _products(_with_offset(points, offset), _phrase_table(phrases, None)[1])


def fit_centres(points: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """The direction of each label's examples, and each example's nearness to it without itself."""
    sums = wanted.T @ points
    squares, own = np.vecdot(sums, sums), wanted * np.vecdot(points, points)[:, None]
    products = points @ sums.T - own
    lengths = (squares - wanted * (2 * products + own)).clip(_SHORTEST) ** 0.5
    return sums / squares.clip(_SHORTEST)[:, None] ** 0.5, products / lengths


def _with_offset(points: Floats, offset: float) -> Floats:
    return np.pad(points, ((0, 0), (0, 1)), constant_values=offset)


def _products(dense: Floats, words: sparse.csr_array) -> Floats:
    products: Floats = dense @ dense.T + (words @ words.T).toarray()
    return products


def _phrase_table(phrases: Sequence[Ints], most: int | None) -> tuple[Ints, sparse.csr_array]:
    """The commonest phrases, and a row for each text with a column for each of them."""
    hashes, columns, counts = np.unique(np.concatenate(phrases), False, True, True)
    sizes = np.array([len(own) for own in phrases])
    values = np.repeat(sizes.astype(np.float32) ** -0.5, sizes)
    table = sparse.csr_array((values, columns, np.r_[0, sizes.cumsum()]))
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    return hashes[kept], table[:, kept]
