"""Choosing how to word the labels' names, by what the user's own texts respond to."""

from collections.abc import Sequence

import numpy as np

from wcs_retrieval.arrays import Floats, unit_length
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.labels import Labels
from wcs_retrieval.training.names import TEMPLATES, beyond_topics

_MAX_PROMPTS = 480
_MIN_OPENINGS = 4
_OPENING_WORDS, _OPENING_CHARACTERS = 12, 120
_SHARPNESS = 6


def reword(
    encoder: Encoder, labels: Labels, terms: Floats, texts: Sequence[str], vectors: Floats
) -> Floats:
    """`terms`, with their differences taken from the wordings that the texts vary most along.

    Each template is also read after the opening words of some texts. That gives a vague name
    the sense that it has there, and takes away much of the texts' shared lean to one name.
    """
    templates = beyond_topics(TEMPLATES)
    count = min(_MAX_PROMPTS // (len(templates) * len(terms)), len(texts))
    if count < _MIN_OPENINGS or any(term.description for term in labels.terms):
        return terms
    openings = [text[:_OPENING_CHARACTERS].split()[:_OPENING_WORDS] for text in texts[:count]]
    prompts = [prompt for template in templates for prompt in labels.prompts(template)]
    leads = ["", *(" ".join([*words, "... "]) for words in openings)]
    read = encoder.embed([lead + prompt for lead in leads for prompt in prompts], "query")
    read = read.reshape(len(leads), len(templates), *terms.shape)
    wordings = _contrasts(unit_length(np.concatenate([read[0], read[1:].mean(0)])))
    responses = np.array([(vectors @ wording.T).var(0).sum() for wording in wordings])
    weights = (responses / max(responses.max(), 1e-12) + 1e-3) ** _SHARPNESS
    centre = terms.mean(0)
    contrast = _contrasts(np.average(wordings, 0, weights)) * np.linalg.norm(terms - centre)
    reworded: Floats = (centre + contrast).astype(np.float32)
    return reworded


def _contrasts(terms: Floats) -> Floats:
    """How each term differs from the mean of them all, scaled to a total length of 1."""
    differences = terms - terms.mean(-2, keepdims=True)
    return unit_length(differences.reshape(*terms.shape[:-2], -1)).reshape(terms.shape)
