"""What sort of labels these are, which decides whether Wikipedia or a judge can help.

It rests on the names alone, so adding an index or texts never takes the judge away.
"""

import numpy as np

from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.base.progress import log
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step
from wcs_retrieval.training.steps.names import read_words
from wcs_retrieval.training.yardsticks import GENERALITIES, SUBJECTS


class WeighLabels(Step):
    template: str = "Topic: {}."
    topical: float = 0.6  # the subjectness from which names are topics,
    allowance: float = 0.5  # with this allowance for breadth, which makes a name look general
    # Names need a judge if they are this near to their rivals, where 0 is as near as the
    # yardstick's subjects are to each other. Pretraining on categories draws all names together.
    alike: float = 0.52
    # Between these, topics go from narrow to broad; 1 is as broad as the yardstick's subjects.
    # Wikipedia's topics are too coarse for narrow ones, and blur them.
    broad: tuple[float, float] = (0.98, 1.1)

    def run(self, draft: Draft) -> None:
        def centre(words: list[str] | tuple[str, ...]) -> Floats:
            mean: Floats = draft.encoder.embed([*map(self.template.format, words)], "query").mean(0)
            return mean

        labels, subject, general = draft.labels, centre(SUBJECTS), centre(GENERALITIES)
        own = centre([term.name for term in labels.terms if term.label != labels.rest])
        axis, unrelated = subject - general, draft.cosine(0)
        draft.subjectness = float((own - general) @ axis / (axis @ axis))
        breadth = float((own @ general - unrelated) / (subject @ general - unrelated))
        subjects = read_words(draft, SUBJECTS)
        apart = (subjects @ subjects.T)[np.triu_indices(len(subjects), 1)].mean()
        draft.topical = draft.subjectness + self.allowance * (breadth - 1) >= self.topical
        draft.are_topics = bool(
            labels.rest is None
            and draft.topical
            and rival_cosines(draft, draft.terms).max(1).mean() < apart + self.alike * (1 - apart)
        )
        if draft.are_topics:
            draft.breadth = float(np.interp(breadth, self.broad, (0, 1)))
        elif draft.index:
            log.info("The index is not used, as Wikipedia cannot tell labels like these apart.")
            draft.index = None


def rival_cosines(draft: Draft, vectors: Floats) -> Floats:
    """Given a vector for each term, its cosine to each term of another label."""
    owners = draft.labels.owners
    return np.where(owners[:, None] != owners, vectors @ vectors.T, -1)
