"""The vocabulary method: its accuracy, and its pseudo-labels under both readings of the paper.

Pseudo-labels are scored on the test texts, since the unlabelled ones have no truth.

    python benchmarks/vocabulary.py BENCHMARKS NAME --labels words.txt --texts 2000 --texts 20000
"""

from functools import partial
from pathlib import Path

import click
import numpy as np

import wcs_retrieval as wcs
from runner import over_data_sets, score, timed
from wcs_retrieval.labels.parsing import read_labels
from wcs_retrieval.settings import VOCABULARY_MODELS, VocabularyModels
from wcs_retrieval.training.draft import Draft
from wcs_retrieval.training.steps.vocabulary.pseudo_labels import PseudoLabel


def pseudo_label_figures(classifier, labels, masked_model, test):
    step, draft = PseudoLabel(masked_model=masked_model), Draft(read_labels(labels))
    draft.records = classifier.manifest.labels
    truth = np.array([classifier.labels.index(row["label"]) for row in test])
    best, sums = step.position_scores(draft, [step.passages(row["text"]) for row in test])
    rules = {
        "best_position": step.above_threshold(best),
        "sum": step.above_threshold(sums),
        "clearest_sums": step.choose(sums),
    }
    return {
        name: {"share": (found >= 0).mean(), "accuracy": (found == truth)[found >= 0].mean()}
        for name, found in rules.items()
    }


@click.option("--labels", type=Path, required=True)
@click.option("--texts", "counts", multiple=True, default=[20_000])
@click.option("--masked-model", default=VOCABULARY_MODELS.masked)
@click.option("--classifier-model", default=VOCABULARY_MODELS.classifier)
@click.option("--translator", multiple=True, default=VOCABULARY_MODELS.translators)
@click.option("--compare", is_flag=True, help="Train again, without back-translation.")
@click.option("--pseudo-labels", default=700, help="Test rows to score pseudo-labels on.")
@over_data_sets
def main(data, labels, counts, masked_model, classifier_model, translator, compare, pseudo_labels):
    for count in counts:
        train = partial(wcs.train, labels, texts=data.unlabelled(count), method="vocabulary")
        for translators in [() if translator == ("none",) else translator] + [()] * compare:
            models = VocabularyModels(masked_model, classifier_model, translators)
            seconds, classifier = timed(partial(train, vocabulary_models=models))
            run = {"unlabelled": count, "translators": translators, "seconds": seconds}
            yield run | score(classifier, data.tests())
        yield pseudo_label_figures(classifier, labels, masked_model, data.tests()[:pseudo_labels])


if __name__ == "__main__":
    main()
