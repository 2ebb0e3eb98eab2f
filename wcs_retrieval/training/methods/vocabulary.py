"""Li, Lin and Li's weakly supervised classification by vocabulary construction."""

from wcs_retrieval.settings import VOCABULARY_MODELS, VocabularyModels
from wcs_retrieval.training.recipe import Recipe
from wcs_retrieval.training.steps.inputs import SampleTexts


def vocabulary(vocabulary_models: VocabularyModels = VOCABULARY_MODELS) -> Recipe:
    # These import transformers, which takes seconds.
    from wcs_retrieval.training.steps.vocabulary.classifier import LoadBert, TrainBert
    from wcs_retrieval.training.steps.vocabulary.pseudo_labels import PseudoLabel
    from wcs_retrieval.training.steps.vocabulary.translation import BackTranslate
    from wcs_retrieval.training.steps.vocabulary.words import BuildVocabularies

    steps = [
        SampleTexts(),
        BuildVocabularies(masked_model=vocabulary_models.masked),
        LoadBert(name=vocabulary_models.classifier),
        PseudoLabel(masked_model=vocabulary_models.masked),
        BackTranslate(translators=vocabulary_models.translators),
        TrainBert(),
    ]
    return Recipe("vocabulary", steps)
