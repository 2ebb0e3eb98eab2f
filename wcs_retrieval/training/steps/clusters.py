"""Adapting to unlabelled texts, by clustering them around the labels."""

import numpy as np

from wcs_retrieval.base.arrays import Floats, softmax
from wcs_retrieval.base.progress import log
from wcs_retrieval.model.scorers.linear import Clusters
from wcs_retrieval.model.scoring import score
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step


class ClusterTexts(Step):
    """It starts from what the other scorers say, so it comes after them."""

    needs = "texts"
    lenience: float = 1.6  # in logits; a text further than this from fitting must pull no label
    fewest_per_label: int = 3  # fewer are no cluster
    enough: tuple[int, int] = (200, 20)  # texts in all and a label; fewer count for less
    rounds: int = 5  # few, so that the clusters do not drift from their labels
    whitening: float = 0.3  # damps the directions that all the texts vary in
    ridge: float = 0.5  # keeps whitening from blowing up the narrowest
    anchor: float = 0.7  # the other scorers' weight, which ties each cluster to its label
    gain: float = 18  # brings the clusters' cosines to the scale of those logits
    prior: float = 0.6  # the weight of how common a label is; below 1, as that is a guess
    recentring: float = 0.25  # takes away some of the names' lean to one label
    lopsided: tuple[float, float] = (0.03, 0.06)  # less comes of that lean, and is evened out
    least_share: float = 0.05  # keeps a label that has no texts from weighing without limit
    softening: float = 0.7  # all the scorers see the same evidence, so their sum is too sure

    def run(self, draft: Draft) -> None:
        vectors, scale, owners = draft.text_vectors, draft.calibration.scale, draft.labels.owners
        closeness, logits = score(draft.scorers, scale, owners, vectors, draft.texts)
        fitting = closeness.max(1) >= (draft.calibration.none_below or 0) - self.lenience / scale
        count, labels = int(fitting.sum()), logits.shape[1]
        if count < self.fewest_per_label * labels:
            log.warning(f"Only {count:,} texts fit the labels, too few to cluster.")
            return
        evidence = min(1, count / max(self.enough[0], self.enough[1] * labels))
        learned = self._cluster(vectors[fitting], logits[fitting])
        directions, bias = (part[owners].astype(np.float32) for part in learned)
        draft.scorers.append(Clusters(directions, bias, weight=evidence * self.softening))
        draft.recalibrate(scale=scale * (1 - evidence * (1 - self.softening * self.anchor)))

    def _cluster(self, vectors: Floats, logits: Floats) -> tuple[Floats, Floats]:
        """Soft k-means, anchored to `logits`. Returns each label's direction and bias.

        Plain k-means would split a label that holds most of the texts between its rivals. So each
        text weighs less the commoner its label is, and that commonness comes back as a bias.
        """
        mean = vectors.mean(0)
        points, whiten = self._whitened(vectors - mean)
        unevenness = float(np.interp(_lopsidedness(logits), self.lopsided, (0, 1)))
        memberships = softmax(2 * logits)
        for _ in range(self.rounds):
            commonness = (_shares(memberships) * logits.shape[1] + self.least_share) ** unevenness
            weights = memberships @ (1 / commonness)
            weights /= weights.mean()
            middle = weights @ points / len(points)
            centred, parts = points - middle, memberships * weights[:, None]
            sums = parts.T @ centred
            lengths = np.maximum(np.linalg.norm(sums, axis=1), 1)
            # Each text is left out of the centres that it is scored against.
            pull = (centred @ sums.T - parts * np.vecdot(centred, centred)[:, None]) / lengths
            lean = self.anchor * self.recentring * weights @ logits / len(logits)
            bias = self.prior * np.log(commonness) - lean
            memberships = softmax(self.anchor * logits + bias + self.gain * pull)
        centres = self.gain * sums / lengths[:, None]
        directions = centres @ whiten.T
        return directions, bias - centres @ middle - directions @ mean

    def _whitened(self, centred: Floats) -> tuple[Floats, Floats]:
        """Points of about unit length whose widest directions are damped, and the map to them."""
        variances, axes = np.linalg.eigh(centred.T @ centred)
        floor = self.ridge * variances.mean() + 1e-6
        whiten = axes * (variances.clip(0) + floor) ** -self.whitening
        points = centred @ whiten
        length = max(float(np.vecdot(points, points).mean()) ** 0.5, 0.01)
        return points / length, whiten / length


def _shares(scores: Floats) -> Floats:
    counts = np.bincount(scores.argmax(1), minlength=scores.shape[1])
    return counts.astype(np.float32) / len(scores)


def _lopsidedness(logits: Floats) -> float:
    shares = _shares(logits)
    return float(1 + shares @ np.log(shares.clip(1e-9)) / np.log(len(shares)))
