"""Correcting a model's scores by the examples, as far as that helps on those left out."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel
from scipy.optimize import minimize

from wcs_retrieval.base.arrays import Flags, Floats, Ints, softmax
from wcs_retrieval.model.scorers.examples import Examples, phrases_of, text_hashes
from wcs_retrieval.model.scorers.verdicts import Verdicts
from wcs_retrieval.model.scoring import Scores
from wcs_retrieval.training.examples.ridge import fit_centres, fit_ridge, middle_and_length


@dataclass(frozen=True)
class Evidence:
    examples: Scores  # by the model so far
    truths: Flags  # a row for each example and a column for each label
    is_unseen: Flags  # by the model so far, and scored as a new text would be
    others: Scores | None  # of unlabelled texts
    judged: Scores | None = None  # the examples again, where the others have not met the judge


@dataclass(frozen=True)
class Lesson:
    scorer: Examples
    left_out: Scores  # of each example, had it not been learned from


class Learner(BaseModel, frozen=True):
    ridge: float = 0.3  # beside vectors and phrases that each have a length of 1
    offset: float = 0.3  # lets it learn how common each label is, but slowly
    enough: float = 3  # examples a label, at which they are half trusted
    # A first few examples only mend the model's mistakes. Many need this much of its opinion.
    correcting: float = 0.5
    gain: float = 2.8  # brings the regression's scores to the scale of logits
    nearness: float = 0.4  # does the same for a text's cosine to each label's examples
    keep: float = 0.6  # of the model's own logits, at full trust
    firmness: float = 2  # how hard those guesses hold against what left-out examples show
    noise: float = 0.01  # the share of answers that is taken to be wrong
    most_checks: int = 500_000  # examples times labels, which bounds the time
    rare: float = 0.25  # labels without examples that take more of the texts were passed over
    # Examples that are dealt out equally to the labels hide how common each is, so the mix is
    # moved towards that of the unlabelled texts. With more labels than this, that is all noise.
    balanced: int = 20
    rounds: int = 5  # of moving it
    fitting: float = 0.1  # --allow-none keeps a text that scores above this share of the examples

    def learn(self, evidence: Evidence) -> Lesson:
        scores, truths = replace(evidence.judged or evidence.examples), evidence.truths
        scores.widen(truths.shape[1])
        labels = self._labels_to_rank(scores, evidence)
        trust = len(truths) / (len(truths) + self.enough * len(labels))
        wanted = truths / truths.sum(1, keepdims=True)
        opinion = np.zeros(wanted.shape)
        opinion[:, labels] = softmax(scores.logits[:, labels])
        even = np.isin(np.arange(len(wanted.T)), labels) / len(labels)
        expected = opinion + (1 - self.correcting) * trust * (even - opinion)

        spread_of = np.concatenate([one.vectors for one in (scores, evidence.others) if one])
        mean, length = middle_and_length(spread_of)
        points, phrases = (scores.vectors - mean) / length, list(map(phrases_of, scores.texts))
        targets = (wanted - expected).astype(np.float32)
        fit = fit_ridge(points, phrases, targets, self.ridge, self.offset)

        centres, to_centres = fit_centres(points, wanted.astype(np.float32))

        rows = np.flatnonzero(evidence.is_unseen)[: self.most_checks // len(labels)]
        judge = scores.shares.get(Verdicts.kind, np.zeros(wanted.shape))
        parts = (scores.logits - judge, judge, fit.left_out, to_centres)
        keep, gain = 1 - trust * (1 - self.keep), trust * (1 + np.log(len(labels)))
        keep, keep_judge, weight, nearness = self._weigh(
            np.stack([part[np.ix_(rows, labels)] for part in parts], -1),
            wanted[np.ix_(rows, labels)],
            np.array([keep, keep, gain * self.gain, gain * self.nearness]),
        ).tolist()
        directions = (fit.directions + nearness / weight * centres) / length
        left_out = fit.left_out + nearness / weight * to_centres

        best = left_out[rows].max(1)
        scorer = Examples(
            labels,
            directions,
            fit.bias - directions @ mean,
            fit.phrases,
            fit.phrase_scores,
            text_hashes(scores.texts),
            text_hashes([]),
            keep,
            keep_judge,
            float(np.quantile(best, self.fitting)) if trust > 0.5 and rows.size else None,
            weight=weight,
        )
        counts = truths.sum(0)[labels]
        if evidence.others and len(labels) <= self.balanced and not np.ptp(counts):
            own = replace(evidence.examples)
            others = evidence.others.rows(range(min(1000, len(evidence.others.texts))))
            scorer.apply(own, left_out)
            scorer.revise(others, None)
            bias = scorer.bias.copy()
            bias[labels] += self._shift(own, others, labels) / weight
            scorer = replace(scorer, bias=bias)
        scorer.apply(scores, left_out)
        return Lesson(scorer, scores)

    def _labels_to_rank(self, scores: Scores, evidence: Evidence) -> Ints:
        """All, unless the examples were picked for some labels: the rest must not lose by that."""
        counts = evidence.truths.sum(0)
        absent = np.flatnonzero(counts == 0)
        others = evidence.others
        due = (
            np.isin(others.logits.argmax(1), absent).mean() if others else len(absent) / len(counts)
        )
        # In a fair sample, the unseen labels have about the share of those that are seen once.
        by_chance = ((counts == 1).sum() - 2) / counts.sum()
        # A rare label that is guessed as often for the examples as for the others is just rare.
        guessed = np.isin(scores.logits.argmax(1), absent).mean() * (due <= self.rare)
        is_fair = 2 * max(by_chance, guessed) >= due
        return np.arange(len(counts)) if is_fair else np.flatnonzero(counts)

    def _shift(self, learned: Scores, others: Scores, labels: Ints) -> Floats:
        """Logits that move the labels' mix from that of the examples to that of the other texts."""
        mix = softmax(learned.logits[:, labels]).mean(0)
        logits = others.logits[np.ix_(np.isin(others.logits.argmax(1), labels), labels)]
        shift = np.zeros(len(labels))
        for _ in range(self.rounds if logits.size else 0):
            found = softmax(logits + shift).mean(0)
            noise = (found * (1 - found) / len(learned.texts)) ** 0.5
            shift = np.log((found + 1e-3) / (mix + (found - mix).clip(-noise, noise) + 1e-3))
        return shift

    def _weigh(self, parts: Floats, wanted: Floats, guess: Floats) -> Floats:
        """The weight of each part that gives the true labels the best chances."""

        def loss(shifts: Floats) -> tuple[float, Floats]:
            weights = guess * np.exp(shifts)
            chances = softmax(parts @ weights)
            floored = chances + self.noise / wanted.shape[1]
            pulls = wanted * chances / floored
            slopes = np.tensordot(chances * pulls.sum(1, keepdims=True) - pulls, parts) * weights
            value = self.firmness * shifts @ shifts - (wanted * np.log(floored)).sum()
            return float(value), slopes + 2 * self.firmness * shifts

        found = minimize(loss, np.zeros(len(guess)), jac=True, bounds=[(-5, 3)] * len(guess))
        weights: Floats = guess * np.exp(found.x)
        return weights
