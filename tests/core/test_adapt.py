import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wcs_retrieval.arrays import unit_length
from wcs_retrieval.labels import read_labels
from wcs_retrieval.training.adapt import adapt
from wcs_retrieval.training.methods import sample_texts
from wcs_retrieval.training.names import TEMPLATES, beyond_topics, name_vectors, plain_head
from wcs_retrieval.training.wording import reword

RANDOM = np.random.default_rng(0)
CENTRES = unit_length(RANDOM.normal(size=(5, 96)))
SUBTOPICS = unit_length(RANDOM.normal(size=(5, 3, 96)))
# Names that point only roughly at their texts. The fifth centre belongs to no label.
NAMES = unit_length(CENTRES[:4] + 1.6 * unit_length(RANDOM.normal(size=(4, 96))))
HEAD = plain_head(read_labels(list("abcd")), NAMES.astype(np.float32), 1, 0)


def draw(counts, seed):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(counts)), counts)
    noise = 1.6 * unit_length(random.normal(size=(len(labels), 96)))
    vectors = CENTRES[labels] + 0.5 * SUBTOPICS[labels, random.integers(3, size=len(labels))]
    return unit_length(vectors + noise).astype(np.float32), labels


def gain(counts):
    vectors, _ = draw(counts, 1)
    unseen, labels = draw([count * 2000 // sum(counts) for count in counts[:4]], 2)
    before, after = (
        (head.logits(unseen, head.closeness(unseen, [])).argmax(1) == labels).mean()
        for head in (HEAD, adapt(HEAD, vectors, [""] * len(vectors)))
    )
    return after - before


@pytest.mark.parametrize(
    "counts",
    [
        [250] * 4,
        [200] * 5,
        [13, 13, 12, 12],
        [900, 100, 0, 0],
        [100, 700, 100, 100],
        [300, 300, 300, 0],
    ],
)
def test_adapting_helps_on_unseen_texts(counts):
    assert gain(counts) > 0.02


def test_a_handful_of_texts_changes_nothing():
    assert adapt(HEAD, draw([2] * 4, 1)[0], [""] * 8) is HEAD


@given(seed=st.integers(0, 99), count=st.integers(12, 300), spread=st.sampled_from([0, 1e-4, 1]))
def test_any_texts_give_finite_weights(seed, count, spread):
    noise = spread * np.random.default_rng(seed).normal(size=(count, 96)) / 10
    vectors = unit_length(NAMES[seed % 4] + noise).astype(np.float32)
    adaptation = adapt(HEAD, vectors, [""] * count).adaptation
    assert adaptation.shape == (4, 97)
    assert np.isfinite(adaptation).all()


def reviews(words):
    things = ("soup", "room", "waiter", "hotel", "breakfast", "pool")
    return [f"Our {thing} was {word} that night." for word in words for thing in things]


def test_texts_choose_the_wording_that_separates_them(encoder):
    labels = read_labels(["negative", "positive"])
    texts = reviews(["awful", "lovely", "dreadful", "wonderful", "disgusting", "excellent"])
    terms = name_vectors(encoder, labels, beyond_topics(TEMPLATES))
    reworded = reword(encoder, labels, terms, texts, encoder.embed(texts))
    bad, good = (encoder.embed(reviews([word])).mean(0) for word in ("horrible", "delightful"))
    before, after = ((good - bad) @ (both[1] - both[0]) for both in (terms, reworded))
    assert after > 1.1 * before > 0
    np.testing.assert_allclose(reworded.mean(0), terms.mean(0), atol=1e-6)

    described = read_labels(['negative = "I hated it"', "positive"])
    assert reword(encoder, described, terms, texts, encoder.embed(texts)) is terms


def test_the_sample_is_bounded_fair_and_ignores_order(monkeypatch):
    monkeypatch.setattr("wcs_retrieval.training.methods.MAX_TRAINING_TEXTS", 200)
    sample = sample_texts(map(str, range(5000)), seed=0)
    assert sample == sample_texts([None, "", *map(str, range(4999, -1, -1)), "7"], seed=0)
    assert len(sample) == 200
    assert 2000 < np.mean([int(text) for text in sample]) < 3000
