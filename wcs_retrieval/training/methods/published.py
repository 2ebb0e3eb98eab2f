"""WC-SBERT's second stage, as its paper and its authors' code have it."""

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.settings import PAPER_TEMPLATE, PAPER_THRESHOLD
from wcs_retrieval.training.recipe import Recipe
from wcs_retrieval.training.steps.clusters import ClusterTexts
from wcs_retrieval.training.steps.fit import SetNone
from wcs_retrieval.training.steps.inputs import EmbedTexts, LoadEncoder, SampleTexts
from wcs_retrieval.training.steps.names import ReadNames, ScoreNames
from wcs_retrieval.training.steps.pages import SelectPages
from wcs_retrieval.training.steps.pairs import TuneOnAllPairs
from wcs_retrieval.training.steps.summary import DescribeLabels, FindRivals


def published(
    template: str = PAPER_TEMPLATE,
    encoder: str | None = None,
    any_language: bool = False,
    threshold: float = PAPER_THRESHOLD,
    iterations: int = 1,
) -> Recipe:
    if iterations < 1:
        raise WcsError("The published method needs one iteration or more.")
    select = SelectPages(threshold=threshold)
    steps = [
        SampleTexts(),
        LoadEncoder(name=encoder, any_language=any_language),
        ReadNames(templates=(template,)),
        FindRivals(),
        select,
        DescribeLabels(),
        TuneOnAllPairs(iteration=1),
        *(one for n in range(1, iterations) for one in (select, TuneOnAllPairs(iteration=n + 1))),
        ScoreNames(),
        SetNone(),
        EmbedTexts(),
        ClusterTexts(),
    ]
    return Recipe("published", steps)
