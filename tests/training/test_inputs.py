import numpy as np

from training.drafts import draft_of
from wcs_retrieval.training.steps.inputs import SampleTexts


def sample_of(texts):
    draft = draft_of(["a", "b"], source=texts)
    SampleTexts(most=200).run(draft)
    return draft.texts


def test_the_sample_is_bounded_fair_and_ignores_order():
    sample = sample_of(map(str, range(5000)))
    assert sample == sample_of([None, "", *map(str, range(4999, -1, -1)), "7"])
    assert len(sample) == 200
    assert 2000 < np.mean([int(text) for text in sample]) < 3000
