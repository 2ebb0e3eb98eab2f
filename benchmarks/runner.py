"""What the benchmarks share: data sets, installed commands, timing and printing."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import click
import pyarrow.parquet as pq

import wcs_retrieval as wcs
from wcs_retrieval.settings import PAPER_TEMPLATE


@dataclass(frozen=True)
class DataSet:
    """A folder with labels.txt, test.parquet and perhaps unlabelled.parquet."""

    folder: Path
    limit: int | None = None

    @property
    def labels(self):
        return self.folder / "labels.txt"

    def tests(self):
        return pq.read_table(self.folder / "test.parquet").to_pylist()[: self.limit]

    def unlabelled(self, count=None):
        return pq.read_table(self.folder / "unlabelled.parquet")["text"].to_pylist()[:count]


def over_data_sets(measure):
    """Make a command of `measure(data, **options)`, which yields figures for one data set."""

    @click.command(help=sys.modules[measure.__module__].__doc__)
    @click.argument("folder", type=Path)
    @click.argument("names", nargs=-1)
    @click.option("--rows", type=int, help="Score only the first test rows.")
    def command(folder, names, rows, **options):
        for name in names or sorted(path.name for path in folder.iterdir()):
            for figures in measure(DataSet(folder / name, rows), **options):
                report({"set": name} | figures)

    return command


index_option = click.option("--index", default="wcs-index", type=wcs.open_index)


def report(figures):
    print(json.dumps(json.loads(json.dumps(figures), parse_float=_rounded)), flush=True)


def _rounded(number):
    return round(float(number), 4)


def installed(name, *arguments):
    return [Path(sys.executable).with_name(name), *map(str, arguments)]


def run(name, *arguments, quietly=False):
    subprocess.run(installed(name, *arguments), capture_output=quietly, check=True)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def baseline(labels, encoder, template=PAPER_TEMPLATE):
    """The nearest label, in the paper's template, by the stock encoder."""
    from wcs_retrieval.training.recipe import Recipe
    from wcs_retrieval.training.steps.inputs import LoadEncoder
    from wcs_retrieval.training.steps.names import ReadNames, ScoreNames

    steps = [LoadEncoder(name=encoder), ReadNames(templates=[template]), ScoreNames()]
    return wcs.train(labels, method=Recipe("baseline", steps))


def build(method, labels, index, **options):
    if method == "baseline":
        return baseline(labels, index.manifest.encoder.name)
    if method == "no-index":
        return wcs.train(labels, encoder=index.manifest.encoder.name, **options)
    return wcs.train(labels, index, method=method, **options)


def score(classifier, rows):
    from wcs_retrieval.evaluation import evaluate
    from wcs_retrieval.tables.table import Table, numbered
    from wcs_retrieval.tables.texts import Texts

    texts = Texts(Table(["text", "label"], lambda: numbered(rows)), ["text"])
    result = evaluate(classifier, texts, "label", any_language=True)
    names = ("texts", "accuracy", "macro_f1", "micro_f1", "calibration_error")
    return {name: getattr(result, name) for name in names}
