"""The one training loop."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

import torch
from pydantic import BaseModel
from safetensors.torch import load_file, save_file
from torch import Tensor

from wcs_retrieval.base.atomic import atomic_file
from wcs_retrieval.base.progress import log, progress_bar
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder

Batch = TypeVar("Batch")

CHECKPOINT_FILE = "training.safetensors"
CHECKPOINT_SECONDS = 120.0


class Schedule(BaseModel, frozen=True):
    learning_rate: float = 2e-5  # the usual one for fine-tuning BERT
    layers: int | None = None  # how many of the top layers learn; None is the whole encoder
    warm_up: float = 0.1  # the share of the steps in which the rate rises, while Adam settles

    def rate(self, step: int, steps: int) -> float:
        rising = (step + 1) / max(1, round(self.warm_up * steps))
        falling = (steps - step) / ((1 - self.warm_up) * steps)
        return self.learning_rate * min(rising, falling, 1)


def fit(
    encoder: TorchEncoder,
    batches: Iterable[Batch],
    steps: int,
    loss_of: Callable[[Batch], Tensor],
    schedule: Schedule,
    head: Sequence[Tensor] = (),
    checkpoint: Path | None = None,
) -> list[float]:
    """Fine-tune `encoder`, and any `head` weights, in place. Returns each step's loss.

    A run resumes from `checkpoint`, given the same batches again.
    """
    with encoder.network.tuning(schedule.layers) as tuned:
        weights = [*tuned, *head]
        optimizer = torch.optim.AdamW(weights, fused=True)
        scaler = torch.GradScaler(
            encoder.device.type, init_scale=256, enabled=encoder.dtype == torch.float16
        )
        losses = _restore(checkpoint, weights, optimizer) if checkpoint else []
        saved = time.monotonic()
        with progress_bar("Training", steps - len(losses), "steps") as bar:
            for batch in islice(batches, len(losses), steps):
                optimizer.param_groups[0]["lr"] = schedule.rate(len(losses), steps)
                loss = loss_of(batch)
                scaler.scale(loss).backward()
                scaler.unscale_(optimizer)
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                scaler.step(optimizer)
                scaler.update()
                optimizer.zero_grad()
                losses.append(loss.item())
                bar.update()
                if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                    _save(checkpoint, weights, optimizer, losses)
                    saved = time.monotonic()
    return losses


def _save(
    path: Path, weights: list[Tensor], optimizer: torch.optim.Optimizer, losses: list[float]
) -> None:
    tensors = {"losses": torch.tensor(losses, dtype=torch.float64)}
    for number, weight in enumerate(weights):
        state = {"weight": weight.detach(), **optimizer.state[weight]}
        tensors |= {f"{number}.{name}": value for name, value in state.items()}
    with atomic_file(path) as staged:
        save_file(tensors, staged)


def _restore(path: Path, weights: list[Tensor], optimizer: torch.optim.Optimizer) -> list[float]:
    if not path.exists():
        return []
    tensors = load_file(path)
    losses: list[float] = tensors.pop("losses").tolist()
    for key, value in tensors.items():
        number, name = key.split(".")
        weight = weights[int(number)]
        if name == "weight":
            weight.detach().copy_(value)
        else:
            optimizer.state[weight][name] = value.to(weight.device, copy=True)
    log.info(f"Resuming after step {len(losses):,}.")
    return losses
