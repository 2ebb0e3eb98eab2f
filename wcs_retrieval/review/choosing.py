"""Which texts would teach the model most.

An answer settles its own text, and others as far as they are like it. The learner is a
regression, so how far can be worked out before the answer is known.
"""

import numpy as np
from scipy import linalg

from wcs_retrieval.base.arrays import Flags, Floats, Ints
from wcs_retrieval.model.scorers.examples import phrases_of
from wcs_retrieval.model.scoring import Scores
from wcs_retrieval.training.examples.learner import Learner
from wcs_retrieval.training.examples.ridge import likeness_of, middle_and_length

_CANDIDATES = 600  # the least sure; each one that is asked for adds five,
_MORE = 2000  # up to this many
_RARITY = 0.5  # how much more a text counts whose likeliest label has few examples
_LEARNER = Learner()


def least_sure(chances: Floats, wanted: int) -> Ints:
    """The rows that are worth weighing, to choose so many."""
    return np.argsort(-_doubt(chances), kind="stable")[: _CANDIDATES + min(5 * wanted, _MORE)]


def unsettled_likeness(candidates: Scores, answered: Scores, pool: Scores) -> Floats:
    """What each two candidates have in common that the answers so far say nothing of."""
    mean, length = middle_and_length(pool.vectors)
    points = (np.concatenate([answered.vectors, candidates.vectors]) - mean) / length
    phrases = list(map(phrases_of, [*answered.texts, *candidates.texts]))
    likeness, known = likeness_of(points, phrases, _LEARNER.offset), len(answered.texts)
    among = likeness[:known, :known] + _LEARNER.ridge * np.eye(known, dtype=np.float32)
    across = likeness[:known, known:]
    unsettled: Floats = likeness[known:, known:] - across.T @ linalg.solve(among, across)
    return unsettled


def most_instructive(
    likeness: Floats, chances: Floats, counts: Floats, allowed: Flags, wanted: int
) -> list[int]:
    """The allowed rows whose answers would settle most of the doubt about them all.

    `counts` has the number of examples of each label.
    """
    doubt, likeliest = _doubt(chances).astype(np.float32), chances.argmax(1)
    allowed, counts, chosen = allowed.copy(), counts + 1, list[int]()
    for _ in range(min(wanted, allowed.sum())):
        variance = likeness.diagonal() + _LEARNER.ridge
        gains = likeness**2 @ doubt / variance * (1 + _RARITY / counts[likeliest])
        chosen.append(best := int(np.where(allowed, gains, -1).argmax()))
        likeness = likeness - np.outer(likeness[best], likeness[best] / variance[best])
        allowed[best] = False
        counts[likeliest[best]] += 1
    return chosen


def _doubt(chances: Floats) -> Floats:
    ranked = np.sort(chances, 1)
    doubt: Floats = 1 - (ranked[:, -1] - ranked[:, -2])
    return doubt
