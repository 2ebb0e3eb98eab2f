"""Model format 1, which kept one set of arrays with the scorers' weights multiplied in."""

import json
from pathlib import Path

import numpy as np

from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.model.scorers.linear import Clusters, Names, Passages
from wcs_retrieval.model.scorers.mentions import Mentions
from wcs_retrieval.model.scorers.topics import Topics
from wcs_retrieval.model.scoring import Scorer
from wcs_schemas.manifests import ModelManifest

_ARRAYS = {"owners", "weights", "bias", "topics", "topic_scores", "adaptation", "categories"}


def scorers_of_format_1(path: Path, model: ModelManifest, old: dict[str, Floats]) -> list[Scorer]:
    head, owners = json.loads(path.read_bytes())["head"], np.array(model.owners())
    if unknown := old.keys() - _ARRAYS:
        raise KeyError(f"an unknown array, {min(unknown)}")
    if model.method == "vocabulary":
        return [Passages(old["weights"][owners], old["bias"][owners])]
    parts = 2 if "topics" in old else 1  # Format 1 added what is now averaged.
    scorers: list[Scorer] = [Names(parts * old["weights"], parts * old["bias"])]
    if "topics" in old:
        cosines = parts * old["topic_scores"]
        scorers.append(Topics(old["topics"], cosines, head["neighbours"], head["temperature"]))
    if head["mention_weight"]:
        scorers.append(Mentions(head["term_names"], 700, weight=head["mention_weight"]))
    if "adaptation" in old:
        scorers.append(Clusters(old["adaptation"][owners, :-1], old["adaptation"][owners, -1]))
    return scorers
