"""Recall with `Other` for half of the labels, and with each label alone as a yes-or-no question.

python benchmarks/rest.py BENCHMARKS NAME... --index wcs-index
"""

from statistics import mean

import click

import wcs_retrieval as wcs
from runner import index_option, over_data_sets
from wcs_retrieval.labels.parsing import read_labels


def recalls(lines, index, rows):
    classifier = wcs.train(lines, index)
    *named, rest = classifier.labels
    found = classifier.predict((row["text"] for row in rows), any_language=True)
    pairs = [(row["label"], label) for row, label in zip(rows, found, strict=True)]
    return {
        "named": mean(float(label == truth) for truth, label in pairs if truth in named),
        "rest": mean(float(label == rest) for truth, label in pairs if truth not in named),
    }


@index_option
@click.option("--alone", default=4, help="Try only this many of the labels alone.")
@over_data_sets
def main(data, index, alone):
    names, rows = read_labels(data.labels).names, data.tests()
    lines = data.labels.read_text(encoding="utf-8").splitlines()

    def lines_of(chosen):
        return [line for line in lines if line.partition(" = ")[0] in chosen]

    for half in (names[::2], names[1::2]):
        yield {"method": "other"} | recalls([*lines_of(half), "Other"], index, rows)
    for name in names[:alone]:
        yield {"method": "alone", "label": name} | recalls(lines_of([name]), index, rows)


if __name__ == "__main__":
    main()
