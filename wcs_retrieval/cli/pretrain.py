import shlex
from pathlib import Path
from typing import Any

import click

import wcs_retrieval as wcs
from wcs_retrieval.base.progress import log
from wcs_retrieval.cli import common
from wcs_retrieval.cli.display import print_columns
from wcs_retrieval.settings import PRETRAIN_BATCH, PRETRAIN_STEPS


@click.command(cls=common.Command)
@click.option("--out", type=common.PATH, required=True, help="The folder for the new encoder.")
@common.force_option
@common.index_option
@click.option("--steps", type=click.IntRange(1), default=PRETRAIN_STEPS, help="The step budget.")
@click.option(
    "--batch-size", type=click.IntRange(2, 8192), default=PRETRAIN_BATCH, help="Pairs in a step."
)
@common.seed_option
@common.hardware_options
def main(out: Path, index_folder: Path, **options: Any) -> None:
    """Train the index's encoder on pairs of categories that share a page.

    This is WC-SBERT's first stage. After an interruption, the same command resumes.

    \b
    Example:
      wcs-pretrain --out wiki-encoder --steps 500
    """
    from wcs_retrieval.training.pretrain import pretrain

    results = pretrain(wcs.open_index(index_folder), out, **options)
    print_columns(
        [f"{results[0].pairs} held-back pairs", "recall@1", "recall@10", "MRR"],
        [
            [when, result.recall_at_1, result.recall_at_10, result.mean_reciprocal_rank]
            for when, result in zip(("before", "after"), results, strict=True)
        ],
    )
    command = ["wcs-ingest", "reembed", "--index", str(index_folder), "--encoder", str(out)]
    log.info(f"Wrote {out}. To use it, run: {shlex.join(command)}")
