"""How well "none of these" works: half of a benchmark's labels are left out, each half in turn.

python benchmarks/scores.py BENCHMARKS NAME... --index wcs-index
"""

import json
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from accuracy import build, read_rows
from wcs_retrieval import open_index


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.argument("names", nargs=-1)
@click.option("--index", default="wcs-index")
@click.option("--method", "methods", multiple=True, default=["baseline", "quick"])
@click.option("--rows", type=int, help="Score only the first test rows.")
def main(folder, names, index, methods, rows):
    for name in names:
        test = read_rows(folder / name / "test.parquet", rows)
        labels = (folder / name / "labels.txt").read_text(encoding="utf-8").splitlines()
        for half in (0, 1):
            known = np.array([row["label"] in labels[half::2] for row in test])
            for method in methods:
                classifier = build(method, labels[half::2], open_index(index))
                decisions = list(classifier.decide(row["text"] for row in test))
                fits = np.array([decision.fits for decision in decisions])
                figures = {
                    "auroc": roc_auc_score(
                        known, [decision.closeness.max() for decision in decisions]
                    ),
                    "known_kept": fits[known].mean(),
                    "others_refused": 1 - fits[~known].mean(),
                }
                rounded = {key: round(float(value), 3) for key, value in figures.items()}
                print(json.dumps({"set": name, "half": half, "method": method} | rounded))


if __name__ == "__main__":
    main()
