"""Each path beside its baseline, in one run, on a small and a large input, with peak memory.

Every side runs in a process of its own. --model is a model for the AG News labels.

    python benchmarks/speed.py PAGES BENCHMARKS --index wcs-index --model wcs-model [--only embed]
"""

import multiprocessing
import os
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from speed_cases import CASES, Inputs


def measure(side, inputs, size):
    seconds, result = side(inputs, size)
    users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return seconds, result, max(resource.getrusage(user).ru_maxrss for user in users) >> 10


def alone(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


@click.command(help=__doc__)
@click.argument("pages", type=Path)
@click.argument("benchmarks", type=Path)
@click.option("--index", type=Path, default="wcs-index")
@click.option("--model", type=Path, default="wcs-model")
@click.option("--only", multiple=True, type=click.Choice(list(CASES)))
@click.option("--size", "sizes", multiple=True, type=int, help="Instead of each case's own.")
def main(only, sizes, **paths):
    os.environ |= {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}
    inputs = Inputs(**paths)
    print("| Path | Size | Ours | Baseline | Its time | Ratio | Same result |\n" + "|---" * 7 + "|")
    for name in only or CASES:
        case = CASES[name]
        for size in sizes or case.sizes:
            seconds, ours, memory = alone(case.ours, inputs, size)
            for baseline in case.baselines:
                their_seconds, theirs, their_memory = alone(baseline, inputs, size)
                print(
                    f"| {name} | {size:,} {case.unit} | {seconds:.2f} s, {memory:,} MB "
                    f"| {baseline.__doc__} | {their_seconds:.2f} s, {their_memory:,} MB "
                    f"| {their_seconds / seconds:.1f} | {case.compare(ours, theirs)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
