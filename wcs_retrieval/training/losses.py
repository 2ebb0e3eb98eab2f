"""The papers' losses, computed from one similarity matrix instead of pair by pair."""

import torch
from torch import Tensor
from torch.nn import functional

_RANKING_SCALE = 20.0


def online_contrastive_loss(similarities: Tensor, positives: Tensor, margin: float) -> Tensor:
    """Each row is a category: a positive for column `positives[row]`, a negative for the rest.

    Only hard pairs count: positives farther than the nearest negative, and the reverse.
    """
    distances = 1 - similarities
    is_positive = functional.one_hot(positives, similarities.shape[1]).bool()
    near, far = distances[is_positive], distances[~is_positive]
    pulled = near[near > far.min()].square().sum()
    pushed = functional.relu(margin - far[far < near.max()]).square().sum()
    return pulled + pushed


def ranking_loss(anchors: Tensor, positives: Tensor) -> Tensor:
    """The multiple negatives ranking loss: every other row's positive is a negative."""
    targets = torch.arange(len(anchors), device=anchors.device)
    return functional.cross_entropy(_RANKING_SCALE * anchors @ positives.T, targets)
