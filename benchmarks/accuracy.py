"""Accuracy beside the baseline, on a folder of benchmarks.

Each benchmark is a folder with labels.txt, test.parquet and perhaps unlabelled.parquet.

    python benchmarks/accuracy.py BENCHMARKS --index wcs-index --method baseline --method quick
"""

import json
from pathlib import Path

import click
import pyarrow.parquet as pq
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from wcs_retrieval import Classifier, open_index, train
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.evaluation import evaluate
from wcs_retrieval.files.tables import Table
from wcs_retrieval.files.texts import Texts
from wcs_retrieval.labels import read_labels
from wcs_retrieval.probes import spread
from wcs_retrieval.settings import PAPER_TEMPLATE
from wcs_retrieval.training.draft import Draft, bare_records
from wcs_retrieval.training.methods import finish
from wcs_retrieval.training.names import name_vectors, plain_head


def baseline(labels, encoder_name, template=PAPER_TEMPLATE) -> Classifier:
    """The nearest label, in the paper's template, by the stock encoder."""
    encoder, labels = Encoder(encoder_name), read_labels(labels)
    vectors = name_vectors(encoder, labels, [template])
    head = plain_head(labels, vectors, spread(encoder.record()), 0)
    return finish(Draft(encoder, head, bare_records(labels)), "published", 0, 0)


def read_rows(path, count=None):
    return pq.read_table(path).to_pylist()[:count]


def top_label_scores(classifier, rows):
    """Where rows have several true labels, the baseline gives only its best."""
    table = MultiLabelBinarizer(classes=classifier.labels).fit_transform
    found = table([label] for label in classifier.predict(row["text"] for row in rows))
    truth = table(row["label"] for row in rows)
    return {
        f"{mean}_f1": round(f1_score(truth, found, average=mean, zero_division=0), 4)
        for mean in ("macro", "micro")
    }


def score(classifier, rows):
    texts = Texts(Table(["text", "label"], lambda: iter(rows)), ["text"])
    result = evaluate(classifier, texts, "label", any_language=True)
    names = ("texts", "accuracy", "macro_f1", "micro_f1", "calibration_error")
    return {name: value and round(value, 4) for name in names for value in [getattr(result, name)]}


def build(method, labels, index, **options):
    if method == "baseline":
        return baseline(labels, index.manifest.encoder.name)
    if method == "no-index":
        return train(labels, encoder=index.manifest.encoder.name, **options)
    return train(labels, index, method=method, **options)


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.argument("names", nargs=-1)
@click.option("--index", default="wcs-index")
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["baseline", "quick", "default"],
    type=click.Choice(["baseline", "no-index", "quick", "default"]),
)
@click.option("--seed", "seeds", multiple=True, default=[0])
@click.option("--rows", type=int, help="Score only the first test rows.")
@click.option("--texts", type=int, help="Adapt to this many unlabelled texts.")
@click.option("--labels", type=Path, help="Use this labels file instead.")
def main(folder, names, index, methods, seeds, rows, texts, labels):
    index = open_index(index)
    for name in names or sorted(path.name for path in folder.iterdir()):
        test = read_rows(folder / name / "test.parquet", rows)
        spare = texts and read_rows(folder / name / "unlabelled.parquet", texts)
        unlabelled = [row["text"] for row in spare] if spare else None
        for method in methods:
            for seed in seeds:
                path = labels or folder / name / "labels.txt"
                classifier = build(method, path, index, texts=unlabelled, seed=seed)
                run = {"set": name, "method": method, "seed": seed}
                top_only = method == "baseline" and isinstance(test[0]["label"], list)
                figures = (top_label_scores if top_only else score)(classifier, test)
                print(json.dumps(run | figures), flush=True)


if __name__ == "__main__":
    main()
