"""How near a text must be to some label for --allow-none to give it one."""

import numpy as np

from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step
from wcs_retrieval.training.yardsticks import EVERYDAY_WORDS


class SetNone(Step):
    """By how near everyday words come, so that it follows the encoder and any fine-tune.

    A few labels are usually meant to cover everything, and their texts can be far from their
    names. Many labels are each specific, and their texts are near.
    """

    labels: tuple[int, int] = (2, 150)
    share: tuple[float, float] = (0.2, 0.85)  # of those words' closeness, at the two ends
    judged_share: tuple[float, float] = (0.2, 1.23)  # a judge brings back texts that do fit
    # More at full trust, as the index brings a label's texts nearer, and a fine-tune nearer still.
    trusted: tuple[float, float] = (0.15, 0.32)

    def run(self, draft: Draft) -> None:
        vectors = draft.encoder.embed(EVERYDAY_WORDS, "passage")
        closeness = draft.score(vectors, [""] * len(vectors)).closeness.max(1)
        ends = self.judged_share if draft.judge else self.share
        share = (
            np.interp(len(draft.labels.names), self.labels, ends)
            + self.trusted[bool(draft.losses)] * draft.trust
        )
        unrelated = draft.cosine(0)
        draft.recalibrate(none_below=float(unrelated + share * (np.median(closeness) - unrelated)))
