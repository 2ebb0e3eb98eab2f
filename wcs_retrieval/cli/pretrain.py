import shlex
from pathlib import Path

import click

from wcs_retrieval.cli.common import PATH, Command, hardware_options, index_option, seed_option
from wcs_retrieval.cli.display import print_columns
from wcs_retrieval.progress import log
from wcs_retrieval.settings import PRETRAIN_BATCH, PRETRAIN_STEPS, Hardware


@click.command(cls=Command)
@click.option("--out", type=PATH, required=True, help="The folder for the new encoder.")
@index_option
@click.option("--steps", type=click.IntRange(1), default=PRETRAIN_STEPS, help="The step budget.")
@click.option(
    "--batch-size", type=click.IntRange(2, 8192), default=PRETRAIN_BATCH, help="Pairs in a step."
)
@seed_option
@hardware_options
def main(
    out: Path, index_folder: Path, steps: int, batch_size: int, seed: int, hardware: Hardware
) -> None:
    """Train the index's encoder on pairs of categories that share a page.

    This is WC-SBERT's first stage. After an interruption, the same command resumes.

    \b
    Example:
      wcs-pretrain --out wiki-encoder --steps 500
    """
    from wcs_retrieval.index import open_index
    from wcs_retrieval.training.pretrain import pretrain

    results = pretrain(open_index(index_folder), out, steps, batch_size, seed, hardware)
    print_columns(
        [f"{results[0].pairs} held-back pairs", "recall@1", "recall@10", "MRR"],
        [
            [when, result.recall_at_1, result.recall_at_10, result.mean_reciprocal_rank]
            for when, result in zip(("before", "after"), results, strict=True)
        ],
    )
    command = ["wcs-ingest", "reembed", "--index", str(index_folder), "--encoder", str(out)]
    log.info(f"Wrote {out}. To use it, run: {shlex.join(command)}")
