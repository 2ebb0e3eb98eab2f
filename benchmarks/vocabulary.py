"""The vocabulary method: its accuracy, and its pseudo-labels under both readings of the paper.

Pseudo-labels are scored on the test texts, since the unlabelled ones have no truth.

    python benchmarks/vocabulary.py BENCHMARKS/NAME --labels words.txt --texts 2000 --texts 20000
"""

import json
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from accuracy import read_rows, score
from wcs_retrieval.labels import read_labels
from wcs_retrieval.settings import AUTOMATIC, VOCABULARY_MODELS, VocabularyModels
from wcs_retrieval.training.loop import CHECKPOINT_FILE
from wcs_retrieval.training.methods import finish, sample_texts
from wcs_retrieval.training.vocabulary.method import train_vocabulary
from wcs_retrieval.training.vocabulary.passages import passages
from wcs_retrieval.training.vocabulary.words import (
    MaskedModel,
    above_threshold,
    choose_pseudo_labels,
)


def pseudo_label_figures(classifier, masked_model, test):
    vocabularies = [label.vocabulary for label in classifier.manifest.labels]
    truth = np.array([classifier.labels.index(row["label"]) for row in test])
    masked = MaskedModel(masked_model, AUTOMATIC)
    best, sums = masked.position_scores([passages(row["text"]) for row in test], vocabularies)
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
@click.option("--translator", multiple=True, default=VOCABULARY_MODELS.translators)
@click.option("--compare", is_flag=True, help="Train again, without back-translation.")
@click.option("--rows", default=700, help="Test rows to score pseudo-labels on.")
def main(folder, labels, counts, masked_model, classifier_model, translator, compare, rows):
    test, labels = read_rows(folder / "test.parquet"), read_labels(labels)
    for count in counts:
        spare = read_rows(folder / "unlabelled.parquet", count)
        texts = sample_texts((row["text"] for row in spare), seed=0)
        with tempfile.TemporaryDirectory() as stages:
            for translators in [() if translator == ("none",) else translator] + [()] * compare:
                models = VocabularyModels(masked_model, classifier_model, translators)
                Path(stages, CHECKPOINT_FILE).unlink(missing_ok=True)
                started = time.monotonic()
                draft = train_vocabulary(labels, texts, models, Path(stages), 0, AUTOMATIC)
                run = {"unlabelled": len(texts), "translators": translators}
                run["seconds"] = round(time.monotonic() - started)
                classifier = finish(draft, "vocabulary", 0, len(texts))
                print(json.dumps(run | score(classifier, test)), flush=True)
        print(json.dumps(pseudo_label_figures(classifier, masked_model, test[:rows])), flush=True)


if __name__ == "__main__":
    main()
