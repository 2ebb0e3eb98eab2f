"""Training and classifying with a judge, as whole commands, beside the bart-large-mnli pipeline.

python benchmarks/speed_judged.py BENCHMARKS NAME...
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from accuracy import peer_scores, pipeline
from runner import over_data_sets, run, timed


@click.option("--sample", default=32, help="The peer is timed on this many rows, and scaled.")
@over_data_sets
def main(data, sample):
    rows, command = data.tests(), partial(run, quietly=True)
    with TemporaryDirectory() as work:
        model, output = Path(work, "model"), Path(work, "sorted.csv")
        options = ["--labels", data.labels, "--texts", data.folder / "unlabelled.parquet"]
        training, _ = timed(partial(command, "wcs-train", *options, "--out", model))
        options = [data.folder / "test.parquet", "--model", model, "--output", output]
        classifying, _ = timed(partial(command, "wcs-classify", *options))
    pipeline()
    peer = timed(partial(peer_scores, data.labels, rows[:sample]))[0] * len(rows) / sample
    yield {"training": training, "classifying": classifying, "ratio": peer / classifying}


if __name__ == "__main__":
    main()
