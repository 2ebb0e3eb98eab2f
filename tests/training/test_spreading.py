"""Many labels with two examples each, among points whose true labels are known."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import wcs_retrieval as wcs
from helpers import FLOAT32, SMALL_ENCODER, accuracy
from wcs_retrieval.base.arrays import unit_length
from wcs_retrieval.model.scoring import Scores
from wcs_retrieval.reports import accuracy_in_words
from wcs_retrieval.review.student import Student
from wcs_retrieval.training.examples.learner import Evidence, Learner
from wcs_retrieval.training.examples.reading import Example
from wcs_retrieval.training.examples.spreading import Spreader

LABELS, WIDTH = 24, 32
THINGS = """apple bicycle camera doctor engine forest guitar harbour island jacket kitchen ladder
mirror needle ocean pencil queen rabbit saddle tunnel umbrella violin window yacht"""


def drawn(counts, seed):
    """Points around each label's centre, with a first score that knows the centres poorly."""
    fixed, chance = np.random.default_rng(0), np.random.default_rng(seed)
    centres, errors = fixed.normal(size=(2, LABELS, WIDTH))
    labels = np.arange(LABELS).repeat(counts)
    vectors = unit_length(centres[labels] + 1.1 * chance.normal(size=(len(labels), WIDTH)))
    closeness = (vectors @ unit_length(centres + 1.2 * errors).T).astype(np.float32)
    texts = [f"{seed} {row}" for row in range(len(labels))]  # Digits all read as one phrase.
    shares = {"names": 10 * closeness}
    return Scores(texts, vectors.astype(np.float32), closeness, closeness.max(1), shares), labels


def evidence_of(examples, texts):
    scores, labels = drawn(examples, 1)
    truths = np.eye(LABELS, dtype=bool)[labels]
    return Evidence(scores, truths, np.ones(len(labels), bool), drawn(texts, 2)[0])


@pytest.mark.parametrize(
    "texts", [40, np.geomspace(200, 8, LABELS).astype(int)], ids=["even", "not"]
)
def test_the_texts_add_to_the_examples(texts):
    evidence = evidence_of(2, texts)
    first = Learner().learn(evidence).scorer
    scores, labels = drawn(texts, 3)
    errors = []
    for scorer in (first, Spreader().learn(evidence, first)):
        scorer.revise(scores, None)
        errors.append((scores.logits.argmax(1) != labels).mean())
    assert errors[1] < 0.7 * errors[0]


@pytest.mark.parametrize(("examples", "texts"), [([0, *[3] * 23], 40), (2, 10), (50, 40)])
def test_nothing_is_spread_with_too_little_to_go_on(examples, texts):
    evidence = evidence_of(examples, texts)
    assert Spreader().learn(evidence, Learner().learn(evidence).scorer) is None


def test_examples_with_several_labels_are_not_spread():
    evidence = evidence_of(2, 40)
    evidence = replace(evidence, truths=evidence.truths | np.roll(evidence.truths, 1, 1))
    assert Spreader().learn(evidence, Learner().learn(evidence).scorer) is None


def test_a_spread_model_says_so_and_is_saved_and_reviewed_whole(tmp_path):
    openings = ["I like the", "Where is my", "Look at that", "We drew a", "It is about a"]
    endings = [".", " today.", ", I think.", " again.", " for now."]
    rows = [
        (f"{opening} {thing}{ending}", f"Shelf {n}")
        for ending, opening, (n, thing) in product(endings, openings, enumerate(THINGS.split()))
    ]
    examples, others = rows[: 2 * LABELS], rows[2 * LABELS :]
    texts, labels = zip(*others, strict=True)
    options = {"encoder": SMALL_ENCODER, "judge": "none", "hardware": FLOAT32}
    model = wcs.train(examples=examples, texts=texts, out=tmp_path / "model", **options)
    assert accuracy(model, texts, labels) > 0.95
    assert "before their labels were spread" in accuracy_in_words(model.manifest)
    loaded = wcs.load(tmp_path / "model", FLOAT32)
    assert loaded.predict_proba(texts[:9]) == pytest.approx(
        model.predict_proba(texts[:9]), abs=1e-4
    )
    student = Student(loaded, [Example(text, (label,), "") for text, label in examples])
    assert [one.kind for one in student.base.scorers[-2:]] == ["examples", "spread"]
