"""Each scorer judges how well a text fits each label, and has a share in the decision."""

from wcs_retrieval.model.scorers.examples import Examples, Spread
from wcs_retrieval.model.scorers.groups import Groups
from wcs_retrieval.model.scorers.imitation import Imitation
from wcs_retrieval.model.scorers.linear import Clusters, Kinds, Names, Passages
from wcs_retrieval.model.scorers.mentions import Mentions
from wcs_retrieval.model.scorers.topics import Topics
from wcs_retrieval.model.scorers.verdicts import Verdicts
from wcs_retrieval.model.scoring import Scorer

# What each is called in reports and explanations.
TITLES: dict[type[Scorer], str] = {
    Names: "label names",
    Mentions: "label words in the text",
    Topics: "Wikipedia topics",
    Kinds: "Wikipedia categories",
    Groups: "your unlabelled texts",
    Clusters: "your unlabelled texts",
    Passages: "label vocabularies",
    Verdicts: "the judge",
    Examples: "your examples",
    Spread: "texts that are like your examples",
    Imitation: "the words of the text",
}
SCORERS = {scorer.kind: scorer for scorer in TITLES}
