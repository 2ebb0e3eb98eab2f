"""The default method, which uses the index as far as it tells the labels apart."""

from wcs_retrieval.training.recipe import Recipe, Step
from wcs_retrieval.training.steps.clusters import ClusterTexts
from wcs_retrieval.training.steps.inputs import EmbedTexts, LoadEncoder, SampleTexts
from wcs_retrieval.training.steps.kinds import LearnKinds
from wcs_retrieval.training.steps.names import AddTone, ReadNames, ScoreMentions, ScoreNames
from wcs_retrieval.training.steps.pages import FindPages
from wcs_retrieval.training.steps.pairs import TuneOnBestPairs
from wcs_retrieval.training.steps.summary import DescribeLabels
from wcs_retrieval.training.steps.topics import FindTopics, ScoreTopics
from wcs_retrieval.training.steps.wording import Reword


def default(
    quick: bool, template: str | None = None, encoder: str | None = None, any_language: bool = False
) -> Recipe:
    steps: list[Step | None] = [
        SampleTexts(),
        LoadEncoder(name=encoder, any_language=any_language),
        ReadNames(templates=(template,)) if template else ReadNames(),
        FindTopics(pages=32_768) if quick else FindTopics(),
        LearnKinds(),
        FindPages(pages=1000) if quick else FindPages(),
        DescribeLabels(),
        None if quick else TuneOnBestPairs(),
        EmbedTexts(),
        None if template else AddTone(),
        None if template else Reword(),
        ScoreNames(),
        ScoreTopics(),
        ScoreMentions(),
        ClusterTexts(),
    ]
    return Recipe("quick" if quick else "default", list(filter(None, steps)))
