"""Each path beside its baseline, in one run, on a small and a large input, with peak memory.

Every side runs in a process of its own. --model is a model for the AG News labels.

    python benchmarks/speed.py PAGES BENCHMARKS --index wcs-index --model wcs-model [--only embed]
"""

import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

import speed_cases as sides
import speed_commands as commands
from runner import timed


def recall(ours, theirs):
    return f"recall {np.isin(theirs, ours).mean():.3f}"


def cosine(ours, theirs):
    return f"least cosine {np.vecdot(ours, theirs).min():.5f}"


def accuracies(ours, theirs):
    return f"accuracy {ours:.3f} to {theirs:.3f}"


@dataclass(frozen=True)
class Case:
    ours: Callable
    command: Callable
    baselines: list[Callable]
    sizes: tuple[int, ...]
    compare: Callable = lambda ours, theirs: ""
    precision: str | None = None
    sample: int | None = None  # a slow baseline runs on this many, and its work is scaled up


EMBED = Case(sides.our_embedding, commands.embed, [sides.their_embedding], (16, 256), cosine)
CLASSIFY = partial(Case, sides.our_classifying, commands.classify, compare=accuracies)
CASES = {
    "query": Case(
        sides.our_query, commands.query, [sides.authors_scan, sides.matmul], (10, 200), recall
    ),
    "embed": EMBED,
    "embed-float32": replace(EMBED, precision="float32"),
    "fine-tune": Case(
        sides.our_fine_tune, commands.fine_tune, [sides.their_fine_tune], (252, 1008)
    ),
    "pretrain": Case(
        sides.our_pretraining, commands.pretrain, [sides.their_pretraining], (256, 768)
    ),
    "zero-shot": CLASSIFY([sides.entailment_pipeline], (8, 1000), sample=64),
    "short-texts": CLASSIFY([sides.nearest_label], (1, 32, 1000)),
    "long-texts": Case(
        sides.our_long_texts, commands.classify_long, [sides.their_long_texts], (8, 64), accuracies
    ),
    "1000-labels": Case(
        sides.many_labels, commands.classify_among_many, [sides.few_labels], (400,)
    ),
}


@dataclass(frozen=True)
class Run:
    seconds: float
    result: Any
    megabytes: int
    whole_seconds: float = 0


def measure(side, inputs, size):
    seconds, result = side(inputs, size)
    users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return seconds, result, max(resource.getrusage(user).ru_maxrss for user in users) >> 10


def typed(command, inputs, size):
    with tempfile.TemporaryDirectory() as folder:
        return timed(partial(commands.run, command(inputs, size, Path(folder)), inputs))


def alone(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(int).result()  # The benchmark's own imports do not count.
        started = time.perf_counter()
        figures = pool.submit(measure, *arguments).result()
        return Run(*figures, time.perf_counter() - started)


def beside(ours, their_seconds):
    ratio = their_seconds / ours.seconds
    return f"{ours.seconds:.2f} s, {ours.megabytes:,} MB | {their_seconds:.2f} s | {ratio:.1f}"


@click.command(help=__doc__)
@click.argument("pages", type=Path)
@click.argument("benchmarks", type=Path)
@click.option("--index", type=Path, default="wcs-index")
@click.option("--model", type=Path, default="wcs-model")
@click.option("--only", multiple=True, type=click.Choice(list(CASES)))
@click.option("--size", "sizes", multiple=True, type=int, help="Instead of each case's own.")
def main(only, sizes, **paths):
    os.environ |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}
    print("Path | Size | Baseline | Python | Its work | Ratio | Command | Its whole script | Ratio")
    for name in only or CASES:
        case = CASES[name]
        inputs = sides.Inputs(**paths, precision=case.precision)
        for size in sizes or case.sizes:
            ours = alone(case.ours, inputs, size)
            command = alone(partial(typed, case.command), inputs, size)
            for baseline in case.baselines:
                part = min(size, case.sample or size)
                theirs = alone(baseline, inputs, part)
                rest = theirs.seconds * (size - part) / part
                print(
                    f"{name} | {size:,} | {baseline.__doc__}, {theirs.megabytes:,} MB "
                    f"| {beside(ours, theirs.seconds + rest)} "
                    f"| {beside(command, theirs.whole_seconds + rest)} "
                    f"| {case.compare(ours.result, theirs.result)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
