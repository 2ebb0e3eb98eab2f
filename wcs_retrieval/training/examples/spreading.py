"""Spreading the examples' labels over the unlabelled texts, and learning from those too."""

import numpy as np
from pydantic import BaseModel
from scipy import sparse
from scipy.optimize import minimize_scalar
from sklearn.neighbors import kneighbors_graph

from wcs_retrieval.base.arrays import Floats, softmax, unit_length
from wcs_retrieval.model.scorers.examples import Examples, Spread, phrases_of, text_hashes
from wcs_retrieval.training.examples.learner import Evidence
from wcs_retrieval.training.examples.ridge import fit_ridge, middle_and_length


class Spreader(BaseModel, frozen=True):
    labels: int = 20  # With no more, shares look even by chance, and evening them out does harm.
    examples: int = 2  # at least, for every label
    texts: int = 20  # at least, for the average label
    neighbours: int = 10
    whitening: float = 0.3  # keeps the narrowest directions from being blown up
    pull: float = 5  # logits, for a label that all of a text's neighbours have
    rounds: int = 5
    sharpening: float = 2
    # Where the labels' shares are all but even, what is left is taken for the model's own lean.
    evening: float = 3  # the most that a logit moves to take that away,
    uneven: tuple[float, float] = (0.1, 0.18)  # falling to 0 as the shares vary by this much
    ridge: float = 1
    gain: float = 20  # brings the regression's scores to the scale of logits

    def learn(self, evidence: Evidence, first: Examples) -> Spread | None:
        """`first` is what the examples alone have taught. None if there is too little to go on."""
        examples, truths, others = evidence.examples, evidence.truths, evidence.others
        if not others:
            return None
        is_new = ~np.isin(text_hashes(others.texts), first.known)
        labels = truths.shape[1]
        if (
            labels <= self.labels
            or truths.sum() > len(truths)
            or truths.sum(0).min() < self.examples
            or is_new.sum() < max(self.texts * labels, len(truths))
        ):
            return None
        others = others.rows(np.flatnonzero(is_new).tolist())
        first.revise(others, None)
        logits = others.logits.astype(np.float32)
        vectors = np.concatenate([others.vectors, examples.vectors])
        mean, length = middle_and_length(vectors)
        points = (vectors - mean) / length

        guesses = self._guess(points, logits, truths.astype(np.float32))
        phrases = list(map(phrases_of, [*others.texts, *examples.texts]))
        fit = fit_ridge(points, phrases, guesses, self.ridge, 0)
        learned = logits + self.gain * fit.left_out[: len(logits)]
        bias = _towards(learned, guesses[: len(logits)].sum(0), np.inf)
        # The guesses repeat the model's own opinion, so they give it no cause to be surer.
        keep = _softening(learned + bias, _sureness(logits))
        directions, nothing = fit.directions / length, text_hashes([])
        return Spread(
            np.arange(labels),
            directions,
            bias / self.gain - directions @ mean,
            fit.phrases,
            fit.phrase_scores,
            nothing,
            nothing,
            keep,
            keep,
            weight=keep * self.gain,
        )

    def _guess(self, points: Floats, logits: Floats, truths: Floats) -> Floats:
        """Each label's chance for each text, and then for each example."""
        counts = (chances := softmax(logits)).sum(0)
        neighbours = self._neighbours(points, np.concatenate([chances, truths]))[: len(logits)]
        reach = float(np.interp(counts.std() / counts.mean(), self.uneven, (self.evening, 0)))
        even, pulled = np.full(len(counts), counts.mean()), logits
        for _ in range(self.rounds):
            evened = pulled + _towards(pulled, even, reach)
            guesses = np.concatenate([softmax(self.sharpening * evened), truths])
            pulled = logits + self.pull * (neighbours @ guesses)
        return guesses

    def _neighbours(self, points: Floats, chances: Floats) -> sparse.csr_array:
        """Rows that sum to 1. What varies within a label counts for less in finding them."""
        sums = chances.T @ points
        within = points.T @ points - sums.T / chances.sum(0) @ sums
        variances, axes = np.linalg.eigh(within)
        floor = self.whitening * variances.clip(0).mean() + 1e-6
        whitened = unit_length(points @ (axes * (variances.clip(0) + floor) ** -0.5))
        links = sparse.csr_array(kneighbors_graph(whitened, self.neighbours), dtype=np.float32)
        links = links + links.T + 2 * links * links.T  # A link that goes both ways is surer.
        return sparse.diags_array(1 / links.sum(1)) @ links


def _towards(logits: Floats, counts: Floats, reach: float) -> Floats:
    """A shift of each label's logit, up to `reach`, that gives it about that many of the texts."""
    shift = np.zeros(len(counts), np.float32)
    for _ in range(10):
        # Most texts are far from any border, so a share moves far less than its logit does.
        shift -= 3 * np.log((softmax(logits + shift).sum(0) + 1) / (counts + 1))
        shift = shift.clip(-reach, reach)
    return shift


def _sureness(logits: Floats) -> float:
    return float(softmax(logits).max(1).mean())


def _softening(logits: Floats, sureness: float) -> float:
    """The factor that makes them that sure."""
    found = minimize_scalar(lambda by: (_sureness(by * logits) - sureness) ** 2, bounds=(0.01, 1))
    return float(found.x)
