"""What texts that lack some of the labels do to the accuracy on the usual test rows.

The texts are the test rows of each label in turn, and then those of every second label.

    python benchmarks/uneven.py BENCHMARKS NAME... --index wcs-index
"""

import click

import wcs_retrieval as wcs
from runner import index_option, over_data_sets, score


@index_option
@click.option("--alone", default=10, help="Try only this many of the labels alone.")
@over_data_sets
def main(data, index, alone):
    rows, plain = data.tests(), wcs.train(data.labels, index, method="quick")
    before, labels, changes = score(plain, rows)["accuracy"], plain.labels, []
    for chosen in [*([label] for label in labels[:alone]), labels[::2], labels[1::2]]:
        if texts := [row["text"] for row in rows if row["label"] in chosen]:
            adapted = wcs.train(data.labels, index, method="quick", texts=texts)
            changes.append(score(adapted, rows)["accuracy"] - before)
    yield {"worst": min(changes), "changes": changes}


if __name__ == "__main__":
    main()
