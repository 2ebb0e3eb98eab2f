"""The vocabulary method: its accuracy, and its pseudo-labels under both readings of the paper.

Pseudo-labels are scored on the test texts, since the unlabelled ones have no truth.

    python benchmarks/vocabulary.py BENCHMARKS/NAME --labels words.txt --texts 2000 --texts 20000
"""

import json
from pathlib import Path

import click
import numpy as np

from accuracy import read_rows, score
from wcs_retrieval import WcsError, train
from wcs_retrieval.settings import AUTOMATIC, VOCABULARY_MODELS, VocabularyModels
from wcs_retrieval.training.vocabulary.words import (
    MaskedModel,
    above_threshold,
    choose_pseudo_labels,
)


def pseudo_label_figures(classifier, masked_model, test):
    vocabularies = [label.vocabulary for label in classifier.manifest.labels]
    truth = np.array([classifier.labels.index(row["label"]) for row in test])
    masked = MaskedModel(masked_model, AUTOMATIC)
    best, sums = masked.position_scores([row["text"] for row in test], vocabularies)
    figures = {}
    for name, found in {
        "best_position": above_threshold(best),
        "sum": above_threshold(sums),
        "clearest_sums": choose_pseudo_labels(sums),
    }.items():
        right = (found == truth)[found >= 0].mean()
        figures[name] = {"share": round((found >= 0).mean(), 3), "accuracy": round(right, 3)}
    return figures


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--labels", type=Path, required=True)
@click.option("--texts", "counts", multiple=True, default=[20_000])
@click.option("--masked-model", default=VOCABULARY_MODELS.masked)
@click.option("--classifier-model", default=VOCABULARY_MODELS.classifier)
@click.option("--translator", multiple=True, help="Without it, nothing is translated.")
def main(folder, labels, counts, masked_model, classifier_model, translator):
    models = VocabularyModels(masked_model, classifier_model, translator)
    test = read_rows(folder / "test.parquet")
    for count in counts:
        texts = [row["text"] for row in read_rows(folder / "unlabelled.parquet", count)]
        try:
            classifier = train(labels, texts=texts, method="vocabulary", vocabulary_models=models)
        except WcsError as error:
            print(json.dumps({"unlabelled": len(texts), "error": str(error)}), flush=True)
            continue
        figures = score(classifier, test) | pseudo_label_figures(classifier, masked_model, test)
        print(json.dumps({"unlabelled": len(texts)} | figures), flush=True)


if __name__ == "__main__":
    main()
