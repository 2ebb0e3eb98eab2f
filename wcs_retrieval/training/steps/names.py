"""What the labels' names say by themselves, which every other step builds on."""

from collections.abc import Sequence

import numpy as np

from wcs_retrieval.base.arrays import Floats, unit_length
from wcs_retrieval.base.progress import progress_bar
from wcs_retrieval.labels import check_template
from wcs_retrieval.model.scorers.linear import Names
from wcs_retrieval.model.scorers.mentions import Mentions
from wcs_retrieval.settings import PAPER_TEMPLATE
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.recipe import Step
from wcs_schemas.manifests import Calibration

_TEMPLATES = (PAPER_TEMPLATE, "Topic: {}.", "Category: {}", "A question about {}")


class ReadNames(Step):
    templates: tuple[str, ...] = _TEMPLATES  # the mean of several depends less on any one wording
    scale: float = 20  # the one that sentence encoders are usually trained with
    none_below: float = 0.15  # a cosine that unrelated texts seldom pass
    applies_above: float = 0.37  # one that a text passes only if it is about the label

    def run(self, draft: Draft) -> None:
        draft.templates = tuple(map(check_template, self.templates))
        read_terms(draft)
        draft.calibration = Calibration(
            scale=self.scale / draft.spread,
            none_below=1 - draft.spread + self.none_below * draft.spread,
            applies_above=1 - draft.spread + self.applies_above * draft.spread,
        )


class AddTone(Step):
    template: str = "The tone is {}."  # labels that no index tells apart may be moods or opinions

    def run(self, draft: Draft) -> None:
        if not draft.trust:
            draft.templates += (self.template,)
            draft.by_template = np.concatenate([draft.by_template, _read(draft, [self.template])])
            draft.terms = unit_length(draft.by_template.mean(0))


class ScoreNames(Step):
    def run(self, draft: Draft) -> None:
        draft.scorers.append(Names(draft.terms, weight=1 - draft.smoothing))


class ScoreMentions(Step):
    weight: float = 0.13  # settles close calls, as far as the index does not
    characters: int = 700  # further on, a long text mentions many things in passing

    def run(self, draft: Draft) -> None:
        if weight := self.weight * (1 - draft.trust) * draft.spread:
            names = [term.name for term in draft.labels.terms]
            draft.scorers.append(Mentions(names, self.characters, weight=weight))


def read_terms(draft: Draft) -> None:
    """Embed the terms with the encoder as it is now."""
    draft.by_template = _read(draft, draft.templates)
    draft.terms = unit_length(draft.by_template.mean(0))


def _read(draft: Draft, templates: Sequence[str]) -> Floats:
    prompts = [prompt for template in templates for prompt in draft.labels.prompts(template)]
    with progress_bar("Reading labels", len(prompts), "phrases") as bar:
        vectors = draft.encoder.embed(prompts, "query", advance=bar.update)
    return vectors.reshape(len(templates), len(draft.labels.terms), -1)
