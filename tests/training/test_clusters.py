import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.drafts import draft_of
from wcs_retrieval.base.arrays import unit_length
from wcs_retrieval.model.scorers.linear import Names
from wcs_retrieval.training.steps.clusters import ClusterTexts
from wcs_schemas.manifests import Calibration

RANDOM = np.random.default_rng(0)
CENTRES = unit_length(RANDOM.normal(size=(5, 96)))
SUBTOPICS = unit_length(RANDOM.normal(size=(5, 3, 96)))
# Names that point only roughly at their texts. The fifth centre belongs to no label.
NAMES = unit_length(CENTRES[:4] + 1.6 * unit_length(RANDOM.normal(size=(4, 96))))


def adapted(vectors):
    known = {"scorers": [Names(NAMES)], "calibration": Calibration(scale=20, none_below=0.15)}
    draft = draft_of(list("abcd"), text_vectors=vectors, texts=[""] * len(vectors), **known)
    ClusterTexts().run(draft)
    return draft


def draw(counts, seed):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(counts)), counts)
    noise = 1.6 * unit_length(random.normal(size=(len(labels), 96)))
    vectors = CENTRES[labels] + 0.5 * SUBTOPICS[labels, random.integers(3, size=len(labels))]
    return unit_length(vectors + noise).astype(np.float32), labels


def gain(counts, tested=None):
    vectors, _ = draw(counts, 1)
    unseen, labels = draw([count * 2000 // sum(counts) for count in tested or counts[:4]], 2)
    draft = adapted(vectors)
    logits = draft.score(unseen, []).logits
    return (logits.argmax(1) == labels).mean() - ((unseen @ NAMES.T).argmax(1) == labels).mean()


@pytest.mark.parametrize(
    "counts",
    [
        [250] * 4,
        [200] * 5,
        [13, 13, 12, 12],
        [150, 450, 200, 200],
        [300, 300, 300, 0],
    ],
)
def test_adapting_helps_on_unseen_texts(counts):
    assert gain(counts) > 0.02


@pytest.mark.parametrize(
    "counts",
    [[1000, 0, 0, 0], [0, 0, 1000, 0], [900, 100, 0, 0], [0, 500, 0, 500], [100, 700, 100, 100]],
)
def test_lopsided_texts_cost_nothing_on_even_ones(counts):
    assert gain(counts, tested=[250] * 4) > -0.005


def test_a_handful_of_texts_changes_nothing():
    draft = adapted(draw([2] * 4, 1)[0])
    assert (len(draft.scorers), draft.calibration.scale) == (1, 20)


@given(seed=st.integers(0, 99), count=st.integers(12, 300), spread=st.sampled_from([0, 1e-4, 1]))
def test_any_texts_give_finite_weights(seed, count, spread):
    noise = spread * np.random.default_rng(seed).normal(size=(count, 96)) / 10
    vectors = unit_length(NAMES[seed % 4] + noise).astype(np.float32)
    assert np.isfinite(adapted(vectors).score(vectors, []).logits).all()
