from itertools import chain

import numpy as np

from helpers import LABELS
from training.drafts import with_and_without
from wcs_retrieval.settings import PAPER_TEMPLATE
from wcs_retrieval.training.steps.pairs import TuneOnBestPairs


def test_tuning_moves_the_matched_categories_towards_their_labels(large_index):
    whole, shorter = with_and_without(TuneOnBestPairs, LABELS, large_index, "default")
    matched = {label.name: label.categories for label in whole.manifest.labels}
    names = np.array([name for name, categories in matched.items() for _ in categories])

    def lead(encoder):
        """How much nearer a category is to its own label than to the others."""
        prompts = encoder.embed([PAPER_TEMPLATE.format(name) for name in matched])
        cosines = encoder.embed([*chain(*matched.values())]) @ prompts.T
        own = names[:, None] == list(matched)
        return cosines[own].mean() - cosines[~own].mean()

    assert lead(whole.encoder) > lead(shorter.encoder) + 0.003
