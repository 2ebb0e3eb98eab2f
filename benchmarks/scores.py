"""How well "none of these" works: half of a benchmark's labels are left out, each half in turn.

python benchmarks/scores.py BENCHMARKS NAME... --index wcs-index
"""

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from runner import build, index_option, over_data_sets


@index_option
@click.option("--method", "methods", multiple=True, default=["baseline", "quick"])
@over_data_sets
def main(data, index, methods):
    test, labels = data.tests(), data.labels.read_text(encoding="utf-8").splitlines()
    for half in (0, 1):
        known = np.array([row["label"] in labels[half::2] for row in test])
        for method in methods:
            classifier = build(method, labels[half::2], index)
            decisions = list(classifier.decide(row["text"] for row in test))
            fits = np.array([decision.fits for decision in decisions])
            yield {
                "half": half,
                "method": method,
                "auroc": roc_auc_score(known, [one.closeness.max() for one in decisions]),
                "known_kept": fits[known].mean(),
                "others_refused": 1 - fits[~known].mean(),
            }


if __name__ == "__main__":
    main()
