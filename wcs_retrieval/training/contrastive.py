"""Fine-tuning on category-label pairs with the online contrastive loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from wcs_retrieval.arrays import Ints
from wcs_retrieval.chunking import chunks
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.training.loop import Schedule, fit
from wcs_retrieval.training.losses import online_contrastive_loss

Positive = tuple[str, int]  # a category and its label

# With more labels than this, a step's negatives are only the labels of its other categories.
_LABELS_PER_STEP = 100


def fine_tune(
    encoder: Encoder,
    positives: Sequence[Positive],
    phrases: Sequence[str],
    owners: Ints,
    *,
    batch_size: int,
    learning_rate: float,
    layers: int | None,
    seed: int,
) -> list[float]:
    """One shuffled pass. `phrases` has a string for each term, and `owners` each one's label."""
    order = np.random.default_rng(seed).permutation(len(positives))
    batches = list(chunks((positives[row] for row in order), batch_size))
    schedule = Schedule(len(batches), learning_rate, layers)
    return fit(encoder, batches, lambda batch: pair_loss(encoder, batch, phrases, owners), schedule)


def pair_loss(
    encoder: Encoder, batch: Sequence[Positive], phrases: Sequence[str], owners: Ints
) -> Tensor:
    """A category is paired with each label's nearest name, so those names never compete."""
    categories, wanted = zip(*batch, strict=True)
    labels = np.union1d(wanted, owners if owners[-1] < _LABELS_PER_STEP else [0, 1])
    terms = np.flatnonzero(np.isin(owners, labels)).tolist()
    vectors = encoder.forward([*categories, *(phrases[term] for term in terms)])
    by_term = vectors[: len(batch)] @ vectors[len(batch) :].T
    sizes = np.unique(owners[terms], return_counts=True)[1].tolist()
    by_label = torch.stack([block.amax(1) for block in by_term.split(sizes, 1)], 1)
    columns = torch.from_numpy(np.searchsorted(labels, wanted))
    return online_contrastive_loss(by_label, columns.to(encoder.device))
