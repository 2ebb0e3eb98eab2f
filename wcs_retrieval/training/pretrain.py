"""WC-SBERT's first stage: an encoder taught that categories which share a page belong together."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from torch import Tensor

from wcs_retrieval.catalog import open_catalog
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.errors import WcsError
from wcs_retrieval.files.atomic import atomic_folder, check_replaceable
from wcs_retrieval.index import Index, hold
from wcs_retrieval.settings import AUTOMATIC, PRETRAIN_BATCH, PRETRAIN_STEPS, Hardware
from wcs_retrieval.training.loop import CHECKPOINT_FILE, Schedule, fit
from wcs_retrieval.training.losses import ranking_loss
from wcs_retrieval.training.stages import stage_folder

Pair = tuple[str, str]

_MARKER = "modules.json"
_HELD_BACK_PAIRS = 500
# Page ids are hashes, so the remainder holds back a fair twentieth of the pages.
_PAIRS = """
WITH links AS (
    SELECT page_id, category FROM page_categories
    WHERE NOT is_maintenance AND (page_id % 20 = 0) = $held_back
)
SELECT a.category AS first, b.category AS second
FROM links a JOIN links b ON a.page_id = b.page_id AND hash(a.category) < hash(b.category)
ORDER BY hash(a.page_id::VARCHAR || a.category || b.category || $seed::VARCHAR)
LIMIT $count
"""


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
) -> tuple[Retrieval, Retrieval]:
    """Write an encoder to `out`, and return its retrieval quality before and after."""
    out = Path(out)
    check_replaceable(out, _MARKER)
    with hold(index.folder), open_catalog(index.folder, read_only=True) as catalog:

        def sample(held_back: bool, count: int) -> pa.Table:
            parameters = {"held_back": held_back, "seed": 0 if held_back else seed, "count": count}
            return catalog.sql(_PAIRS, params=parameters).to_arrow_table()

        pairs, held_back = sample(False, steps * batch_size), sample(True, 20 * _HELD_BACK_PAIRS)
    if min(len(pairs), len(held_back)) < 2:
        raise WcsError(f"{index.folder} has too few pages with two categories. Ingest more.")
    questions = next(distinct_batches(_rows(held_back), _HELD_BACK_PAIRS))
    encoder = Encoder.from_record(index.manifest.encoder, hardware)
    before = measure_retrieval(encoder, questions)
    schedule = Schedule(min(steps, -(-len(pairs) // batch_size)))
    run = (index.manifest.encoder, schedule, batch_size, _rows(pairs))
    with stage_folder(out, *run) as stages:
        batches = distinct_batches(_rows(pairs), batch_size)
        checkpoint = stages / CHECKPOINT_FILE
        fit(encoder, batches, lambda batch: pair_loss(encoder, batch), schedule, (), checkpoint)
        with atomic_folder(out, _MARKER) as folder:
            encoder.save(folder)
    return before, measure_retrieval(encoder, questions)


def pair_loss(encoder: Encoder, batch: list[Pair]) -> Tensor:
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


def measure_retrieval(encoder: Encoder, pairs: list[Pair]) -> Retrieval:
    first, second = (encoder.embed(side, "query") for side in zip(*pairs, strict=True))
    scores = first @ second.T
    ranks = (scores >= np.diag(scores)[:, None]).sum(1)
    figures = (ranks == 1, ranks <= 10, 1 / ranks)
    return Retrieval(len(pairs), *(float(figure.mean()) for figure in figures))


def _rows(pairs: pa.Table) -> Iterator[Pair]:
    for batch in pairs.to_batches(4096):
        yield from zip(batch["first"].to_pylist(), batch["second"].to_pylist(), strict=True)
