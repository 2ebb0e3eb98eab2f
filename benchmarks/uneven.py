"""Adapting to texts of which one label holds 70%, for each label in turn.

Resampling needs labels, so the first 2,000 test rows are scored and the rest are the texts.

    python benchmarks/uneven.py BENCHMARKS NAME... --index wcs-index
"""

import json
from dataclasses import replace
from pathlib import Path

import click

from accuracy import read_rows, score
from wcs_retrieval import open_index, train
from wcs_retrieval.settings import MAX_WINDOWS
from wcs_retrieval.training.adapt import adapt


def dominated(rows, label):
    own = [row for row in rows if row["label"] == label]
    return own + [row for row in rows if row["label"] != label][: len(own) * 3 // 7]


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.argument("names", nargs=-1)
@click.option("--index", default="wcs-index")
def main(folder, names, index):
    for name in names:
        rows = read_rows(folder / name / "test.parquet")
        plain = train(folder / name / "labels.txt", open_index(index), method="quick")
        for label in plain.labels:
            texts = [row["text"] for row in dominated(rows[2000:], label)]
            head = adapt(plain.head, plain.encoder.embed(texts, windows=MAX_WINDOWS), texts)
            test = dominated(rows[:2000], label)
            before, after = score(plain, test), score(replace(plain, head=head), test)
            change = {key: round(after[key] - before[key], 3) for key in ("accuracy", "macro_f1")}
            print(json.dumps({"set": name, "commonest": label, "change": change}))


if __name__ == "__main__":
    main()
