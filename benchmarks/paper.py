"""WC-SBERT's studies: its stages (Table 2), thresholds (Figure 3) and label wording (Table 7).

It ingests PAGES, pretrains, embeds again and self-trains, keeping each stage in --work.
--described is a folder with a NAME.txt of the paper's descriptions for each benchmark.

    python benchmarks/paper.py PAGES BENCHMARKS --described DESCRIPTIONS
"""

import shutil
from pathlib import Path

import click
import matplotlib.pyplot as plt

from runner import DataSet, baseline, run, score
from wcs_retrieval import WcsError, open_index, train
from wcs_retrieval.cli.display import print_columns
from wcs_retrieval.settings import DEFAULT_ENCODER, PAPER_TEMPLATE

NAMES = ("ag_news", "yahoo", "dbpedia")


def prepare(pages, work, encoder, limit, steps):
    """Every command here resumes, or finds nothing to do."""
    stock, pretrained = work / "stock-index", work / "pretrained-index"
    run("wcs-ingest", "wikipedia", pages, "--index", stock, "--encoder", encoder, "--limit", limit)
    if not (work / "encoder").exists():
        run("wcs-pretrain", "--index", stock, "--out", work / "encoder", "--steps", steps)
    if not pretrained.exists():
        shutil.copytree(stock, pretrained)
    run("wcs-ingest", "reembed", "--index", pretrained, "--encoder", work / "encoder")
    return open_index(pretrained)


@click.command(help=__doc__)
@click.argument("pages", type=Path)
@click.argument("folder", type=Path)
@click.option("--described", type=Path, required=True)
@click.option("--work", type=Path, default="build/paper")
@click.option("--encoder", default=DEFAULT_ENCODER)
@click.option("--limit", default=100_000, help="Pages to ingest.")
@click.option("--steps", default=1000, help="Pretraining steps.")
@click.option("--rows", type=int, help="Score only the first test rows.")
@click.option("--threshold", "thresholds", multiple=True, default=[0.65, 0.7, 0.75, 0.85])
@click.option("--iterations", default=3)
def main(pages, folder, described, work, encoder, limit, steps, rows, thresholds, iterations):
    index = prepare(pages, work, encoder, limit, steps)

    def accuracy(name, classifier):
        return score(classifier, DataSet(folder / name, rows).tests())["accuracy"]

    def self_trained(name, template, labels=None, threshold=thresholds[1], iterations=1):
        labels = labels or folder / name / "labels.txt"
        options = {"template": template, "threshold": threshold, "iterations": iterations}
        try:
            return accuracy(name, train(labels, index, method="published", **options))
        except WcsError as error:
            click.echo(error, err=True)
            return None

    wordings = [
        [
            name,
            self_trained(name, "{}"),
            self_trained(name, PAPER_TEMPLATE),
            self_trained(name, PAPER_TEMPLATE, described / f"{name}.txt"),
        ]
        for name in NAMES
    ]
    print_columns(["Table 7", "bare", "templated", "described"], wordings)

    first, labels = NAMES[0], folder / NAMES[0] / "labels.txt"
    stock, pretrained = (
        [accuracy(first, baseline(labels, name, template)) for template in ("{}", PAPER_TEMPLATE)]
        for name in (encoder, index.manifest.encoder.name)
    )
    stages = [["stock", *stock], ["pretrained", *pretrained], ["self-trained", *wordings[0][1:3]]]
    print_columns(["Table 2", "bare", "templated"], stages)

    curves = {
        threshold: [pretrained[1]]
        + [self_trained(first, PAPER_TEMPLATE, None, threshold, n + 1) for n in range(iterations)]
        for threshold in thresholds
    }
    print_columns(["Figure 3", *range(iterations + 1)], [[t, *c] for t, c in curves.items()])
    plt.figure(figsize=(6, 3.5), layout="constrained")
    for threshold, curve in curves.items():
        plt.plot(curve, marker="o", label=f"{threshold}" + " (no pairs)" * (curve[1] is None))
    plt.gca().set(xlabel="iterations", ylabel="accuracy", xticks=range(iterations + 1))
    plt.legend(title="threshold")
    plt.savefig(work / "thresholds.png")


if __name__ == "__main__":
    main()
