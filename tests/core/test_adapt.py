import numpy as np
import pytest

from wcs_retrieval.arrays import unit_length
from wcs_retrieval.labels import read_labels
from wcs_retrieval.training.adapt import adapt
from wcs_retrieval.training.methods import sample_texts
from wcs_retrieval.training.names import plain_head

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


@pytest.mark.parametrize("counts", [[250] * 4, [200] * 5, [13, 13, 12, 12]])
def test_adapting_helps_on_unseen_texts(counts):
    assert gain(counts) > 0.02


@pytest.mark.parametrize(
    "counts", [[900, 100, 0, 0], [100, 700, 100, 100], [300, 300, 300, 0], [1] * 4]
)
def test_uneven_or_few_texts_do_no_harm(counts):
    assert gain(counts) >= 0


def test_the_sample_is_bounded_fair_and_ignores_order(monkeypatch):
    monkeypatch.setattr("wcs_retrieval.training.methods.MAX_TRAINING_TEXTS", 200)
    sample = sample_texts(map(str, range(5000)), seed=0)
    assert sample == sample_texts([None, "", *map(str, range(4999, -1, -1)), "7"], seed=0)
    assert len(sample) == 200
    assert 2000 < np.mean([int(text) for text in sample]) < 3000
