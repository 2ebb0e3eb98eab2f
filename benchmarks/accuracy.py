"""Accuracy beside the baseline, on a folder of data sets.

python benchmarks/accuracy.py BENCHMARKS --index wcs-index --method baseline --method quick
"""

from itertools import product
from pathlib import Path

import click
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from runner import build, index_option, over_data_sets, score

METHODS = click.Choice(["baseline", "no-index", "quick", "default"])


def top_label_scores(classifier, rows):
    """Where rows have several true labels, the baseline gives only its best."""
    table = MultiLabelBinarizer(classes=classifier.labels).fit_transform
    found = table([label] for label in classifier.predict(row["text"] for row in rows))
    truth = table(row["label"] for row in rows)
    means = ("macro", "micro")
    return {f"{mean}_f1": f1_score(truth, found, average=mean, zero_division=0) for mean in means}


@index_option
@click.option("--method", "methods", multiple=True, default=["baseline", "default"], type=METHODS)
@click.option("--seed", "seeds", multiple=True, default=[0])
@click.option("--texts", type=int, help="Adapt to this many unlabelled texts.")
@click.option("--labels", type=Path, help="Use this labels file instead.")
@over_data_sets
def main(data, index, methods, seeds, texts, labels):
    test, unlabelled = data.tests(), data.unlabelled(texts) if texts else None
    for method, seed in product(methods, seeds):
        classifier = build(method, labels or data.labels, index, texts=unlabelled, seed=seed)
        top_only = method == "baseline" and isinstance(test[0]["label"], list)
        figures = (top_label_scores if top_only else score)(classifier, test)
        yield {"method": method, "seed": seed} | figures


if __name__ == "__main__":
    main()
