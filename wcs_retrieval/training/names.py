"""A head made from the labels' names alone, which every other step starts from."""

from collections.abc import Sequence

import numpy as np

from wcs_retrieval.arrays import Floats, unit_length
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.head import Head
from wcs_retrieval.labels import Labels
from wcs_retrieval.progress import progress_bar
from wcs_retrieval.settings import PAPER_TEMPLATE
from wcs_schemas.manifests import HeadSettings

TEMPLATES = (PAPER_TEMPLATE, "Topic: {}.", "Category: {}", "A question about {}")
MENTION_WEIGHT = 0.13

# These are for an encoder that gives unrelated texts a cosine of 0; see `probes.spread`.
_SCALE = 20
_NONE_BELOW = 0.15
_APPLIES_ABOVE = 0.37


def name_vectors(encoder: Encoder, labels: Labels, templates: Sequence[str]) -> Floats:
    """For each term, the mean of its vectors in all the templates."""
    return unit_length(vectors_by_template(encoder, labels, templates).mean(0))


def vectors_by_template(encoder: Encoder, labels: Labels, templates: Sequence[str]) -> Floats:
    prompts = [prompt for template in templates for prompt in labels.prompts(template)]
    with progress_bar("Reading labels", len(prompts), "phrases") as bar:
        vectors = encoder.embed(prompts, "query", advance=bar.update)
    return vectors.reshape(len(templates), len(labels.terms), encoder.network.dimension)


def head_without_index(
    encoder: Encoder, labels: Labels, templates: Sequence[str], by_template: Floats, spread: float
) -> Head:
    more = vectors_by_template(encoder, labels, beyond_topics(templates)[len(templates) :])
    terms = unit_length(np.concatenate([by_template, more]).mean(0))
    return plain_head(labels, terms, spread, MENTION_WEIGHT)


def beyond_topics(templates: Sequence[str]) -> Sequence[str]:
    """Labels that no index tells apart may not be topics at all, but moods or opinions."""
    return (*templates, "The tone is {}.") if templates == TEMPLATES else templates


def plain_head(labels: Labels, vectors: Floats, spread: float, mention_weight: float) -> Head:
    settings = HeadSettings(
        scale=_SCALE / spread,
        none_below=1 - spread + _NONE_BELOW * spread,
        applies_above=1 - spread + _APPLIES_ABOVE * spread,
        mention_weight=mention_weight * spread,
        term_names=[term.name for term in labels.terms],
    )
    return Head(settings, labels.owners, vectors, np.zeros(len(vectors), np.float32))
