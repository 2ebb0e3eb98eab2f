"""Adapting to unlabelled texts, by clustering them around the labels."""

import numpy as np

from wcs_retrieval.base.arrays import Floats, Ints, softmax
from wcs_retrieval.model.scorers.groups import Groups
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step


class ClusterTexts(Step):
    """It starts from what the other scorers and the judge say, so it comes after them."""

    needs = "texts"
    fewest_per_label: int = 3  # fewer are no cluster
    enough: tuple[int, int] = (300, 20)  # texts in all and a label; fewer count for less
    # A label with no texts of its own has only strays, which would teach it wrongly. So it needs
    # this part of what the typical text's label has, beyond `slack` even shares.
    presence: float = 0.5
    judged_presence: float = 0.2  # the judge leaves fewer strays
    slack: float = 1.3
    unclear: float = 0.6  # a label with few clear texts can count all its texts, at this weight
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
    # Broad names are vague, and gain by being moved. Narrow ones and the judge's verdicts hold
    # this many times as firmly, or the clusters would follow something else, such as a brand.
    firmness: float = 3

    def run(self, draft: Draft) -> None:
        if draft.verdicts is None:
            firmness, presence = self.firmness ** (1 - draft.breadth), self.presence
            logits = firmness * draft.score(draft.text_vectors, draft.texts).logits
        else:
            logits, presence = self.firmness * draft.verdicts, self.judged_presence
        present = self._present(logits, presence)
        rows = np.flatnonzero(np.isin(logits.argmax(1), present))
        if len(present) < 2 or len(rows) < self.fewest_per_label * len(present):
            draft.warnings.append(
                "The texts are too few, or too nearly all of one label, to show how the labels "
                "differ, so they were not learned from."
            )
            return
        vectors, logits = draft.text_vectors[rows], logits[np.ix_(rows, present)]
        directions, bias = self._cluster(vectors, logits)
        evidence = min(1, len(rows) / max(self.enough[0], self.enough[1] * len(present)))
        keep = 1 - evidence * (1 - self.softening * self.anchor)
        directions, bias = (part.astype(np.float32) for part in (directions, bias))
        draft.scorers.append(
            Groups(present, directions, bias, keep, weight=evidence * self.softening)
        )

    def _present(self, logits: Floats, presence: float) -> Ints:
        ranked = np.sort(logits, 1)
        leads = ranked[:, -1] - ranked[:, -2]
        clear = _shares(logits[leads >= np.median(leads)])
        needed = presence * (clear @ clear - self.slack / len(clear))
        return np.flatnonzero(np.maximum(clear, self.unclear * _shares(logits)) >= needed)

    def _cluster(self, vectors: Floats, logits: Floats) -> tuple[Floats, Floats]:
        """Soft k-means, anchored to `logits`. Returns each label's direction and bias.

        Plain k-means would split a label that holds most of the texts between its rivals. So each
        text weighs less the commoner its label is. That commonness is not kept as a bias, since
        the texts to come may be mixed otherwise.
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
        return directions, -lean - centres @ middle - directions @ mean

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
