"""Choosing how to word the labels' names, by what the user's own texts respond to."""

import numpy as np

from wcs_retrieval.base.arrays import Floats, unit_length
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step


class Reword(Step):
    """Take the terms' differences from the wordings that the texts vary most along.

    Each template is also read after the opening words of some texts. That gives a vague name
    the sense that it has there, and takes away much of the texts' shared lean to one name.
    """

    needs = "texts"
    prompts: int = 480  # bounds the time
    fewest_openings: int = 4  # with fewer, one text's subject would decide
    words: int = 12  # of an opening; a longer one would drown the name
    characters: int = 120  # the same, for scripts with no spaces
    sharpness: float = 6  # gives the best few wordings most of the weight

    def run(self, draft: Draft) -> None:
        terms, labels, templates = draft.terms, draft.labels, draft.templates
        texts = draft.texts[: self.prompts // (len(templates) * len(terms))]
        described = any(term.description for term in labels.terms)
        if draft.trust or described or len(texts) < self.fewest_openings:
            return
        openings = [text[: self.characters].split()[: self.words] for text in texts]
        prompts = [prompt for template in templates for prompt in labels.prompts(template)]
        leads = ["", *(" ".join([*words, "... "]) for words in openings)]
        read = draft.encoder.embed([lead + prompt for lead in leads for prompt in prompts], "query")
        read = read.reshape(len(leads), len(templates), *terms.shape)
        wordings = _contrasts(unit_length(np.concatenate([read[0], read[1:].mean(0)])))
        responses = np.array([(draft.text_vectors @ one.T).var(0).sum() for one in wordings])
        weights = (responses / max(responses.max(), 1e-12) + 1e-3) ** self.sharpness
        centre = terms.mean(0)
        contrast = _contrasts(np.average(wordings, 0, weights)) * np.linalg.norm(terms - centre)
        draft.terms = (centre + contrast).astype(np.float32)


def _contrasts(terms: Floats) -> Floats:
    """How each term differs from the mean of them all, scaled to a total length of 1."""
    differences = terms - terms.mean(-2, keepdims=True)
    return unit_length(differences.reshape(*terms.shape[:-2], -1)).reshape(terms.shape)
