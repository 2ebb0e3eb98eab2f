"""Each scorer judges how well a text fits each term, that is, each way of naming a label."""

from wcs_retrieval.model.scorers.linear import Clusters, Kinds, Names, Passages
from wcs_retrieval.model.scorers.mentions import Mentions
from wcs_retrieval.model.scorers.topics import Topics

SCORERS = {scorer.kind: scorer for scorer in (Names, Kinds, Clusters, Passages, Mentions, Topics)}
