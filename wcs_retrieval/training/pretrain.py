"""WC-SBERT's first stage: an encoder taught that categories which share a page belong together."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from torch import Tensor

from wcs_retrieval.base.atomic import atomic_folder, check_folder
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.stages import stage_file, stage_folder
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder
from wcs_retrieval.index import Index, hold_index
from wcs_retrieval.settings import AUTOMATIC, PRETRAIN_BATCH, PRETRAIN_STEPS, Hardware
from wcs_retrieval.training.loop import CHECKPOINT_FILE, Schedule, fit
from wcs_retrieval.training.losses import ranking_loss

Pair = tuple[str, str]

_KIND = "an encoder"
_HELD_BACK_PAIRS = 500


@dataclass(frozen=True)
class Retrieval:
    """How often a held-back category finds its partner among those of all the pairs."""

    pairs: int
    recall_at_1: float
    recall_at_10: float
    mean_reciprocal_rank: float


def pretrain(
    index: Index,
    out: str | Path,
    steps: int = PRETRAIN_STEPS,
    batch_size: int = PRETRAIN_BATCH,
    seed: int = 0,
    hardware: Hardware = AUTOMATIC,
    force: bool = False,
) -> tuple[Retrieval, Retrieval]:
    """Write an encoder to `out`, and return its retrieval quality before and after."""
    out = Path(out)
    check_folder(out, _KIND, force)
    if not force and str(out.resolve()) == index.manifest.encoder.name:
        raise WcsError(
            f"{index.folder} needs the encoder in {out}. Choose another --out, or add --force."
        )
    with hold_index(index.folder) as held, held.catalog(read_only=True) as catalog:
        pairs = catalog.category_pairs(False, steps * batch_size, seed)
        held_back = catalog.category_pairs(True, 20 * _HELD_BACK_PAIRS, 0)
    if min(len(pairs), len(held_back)) < 2:
        raise WcsError(f"{index.folder} has too few pages with two categories. Ingest more.")
    questions = next(distinct_batches(_rows(held_back), _HELD_BACK_PAIRS))
    encoder = TorchEncoder.from_record(index.manifest.encoder, hardware)
    before = measure_retrieval(encoder, questions)
    steps = min(steps, -(-len(pairs) // batch_size))
    run = (index.manifest.encoder, steps, batch_size, _rows(pairs))
    with stage_folder(out) as stages:
        batches, loss_of = distinct_batches(_rows(pairs), batch_size), partial(pair_loss, encoder)
        checkpoint = stage_file(stages, CHECKPOINT_FILE, *run)
        fit(encoder, batches, steps, loss_of, Schedule(), (), checkpoint)
        with atomic_folder(out, _KIND, force) as folder:
            encoder.save(folder)
    return before, measure_retrieval(encoder, questions)


def pair_loss(encoder: TorchEncoder, batch: list[Pair]) -> Tensor:
    vectors = encoder.forward([category for pair in batch for category in pair])
    return ranking_loss(vectors[0::2], vectors[1::2])


def distinct_batches(pairs: Iterable[Pair], size: int) -> Iterator[list[Pair]]:
    """A category twice in a batch would be its own negative, so its second pair waits."""
    source = iter(pairs)
    waiting: deque[Pair] = deque()
    while True:
        batch: list[Pair] = []
        used: set[str] = set()
        retries = min(len(waiting), 4 * size)
        while len(batch) < size:
            pair = waiting.popleft() if retries > 0 else next(source, None)
            retries -= 1
            if pair is None:
                break
            if used.isdisjoint(pair):
                batch.append(pair)
                used.update(pair)
            else:
                waiting.append(pair)
        if not batch:
            return
        yield batch


def measure_retrieval(encoder: TorchEncoder, pairs: list[Pair]) -> Retrieval:
    first, second = (encoder.embed(side, "query") for side in zip(*pairs, strict=True))
    scores = first @ second.T
    ranks = (scores >= np.diag(scores)[:, None]).sum(1)
    figures = (ranks == 1, ranks <= 10, 1 / ranks)
    return Retrieval(len(pairs), *(float(figure.mean()) for figure in figures))


def _rows(pairs: pa.Table) -> Iterator[Pair]:
    for batch in pairs.to_batches(4096):
        yield from zip(batch["first"].to_pylist(), batch["second"].to_pylist(), strict=True)
