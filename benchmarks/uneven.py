"""What texts that are all or mostly of one label do to the accuracy on the usual test rows.

Each label in turn gives its test rows as the texts, with others added to make up --share.

    python benchmarks/uneven.py BENCHMARKS NAME... --index wcs-index
"""

import click

import wcs_retrieval as wcs
from runner import index_option, over_data_sets, score


@index_option
@click.option("--share", "shares", multiple=True, default=[1, 0.7], type=float)
@click.option("--labels", "count", default=10, help="Try only this many of the labels.")
@over_data_sets
def main(data, index, shares, count):
    rows, plain = data.tests(), wcs.train(data.labels, index, method="quick")
    before = score(plain, rows)["accuracy"]
    for share in shares:
        changes = []
        for label in plain.labels[:count]:
            own = [row["text"] for row in rows if row["label"] == label]
            others = [row["text"] for row in rows if row["label"] != label]
            texts = own + others[: round(len(own) * (1 - share) / share)]
            adapted = wcs.train(data.labels, index, method="quick", texts=texts)
            changes.append(score(adapted, rows)["accuracy"] - before)
        yield {"share": share, "worst": min(changes), "changes": changes}


if __name__ == "__main__":
    main()
