"""Nearest neighbours among a few thousand vectors held in memory."""

import torch
from torch import Tensor
from torch.nn import functional

from wcs_retrieval.arrays import Floats


def nearest(vectors: Floats, keys: Floats, count: int) -> tuple[Tensor, Tensor]:
    """For each vector, the similarities and row numbers of its `count` nearest keys."""
    columns = torch.from_numpy(keys).T
    found = [(block @ columns).topk(count) for block in torch.from_numpy(vectors).split(1024)]
    return torch.cat([one.values for one in found]), torch.cat([one.indices for one in found])


def mean_of_nearest(
    vectors: Floats, keys: Floats, values: Floats, count: int, temperature: float
) -> Floats:
    """For each vector, the values of its `count` nearest keys, the nearer weighing more."""
    similarities, rows = nearest(vectors, keys, count)
    weights = (similarities / temperature).softmax(1)
    table = torch.from_numpy(values)
    return functional.embedding_bag(rows, table, mode="sum", per_sample_weights=weights).numpy()
