"""The one training loop."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from wcs_retrieval.encoder import Encoder
from wcs_retrieval.files.atomic import atomic_file
from wcs_retrieval.progress import log, progress_bar

Batch = TypeVar("Batch")

CHECKPOINT_FILE = "training.safetensors"
CHECKPOINT_SECONDS = 120.0
_WARM_UP = 0.1


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float = 2e-5
    layers: int | None = None  # how many of the top layers learn; None is the whole encoder

    def rate(self, step: int) -> float:
        """A linear warm-up, then a linear fall."""
        rising = (step + 1) / max(1, round(_WARM_UP * self.steps))
        falling = (self.steps - step) / ((1 - _WARM_UP) * self.steps)
        return self.learning_rate * min(rising, falling, 1)


def fit(
    encoder: Encoder,
    batches: Iterable[Batch],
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
        with progress_bar("Training", schedule.steps - len(losses), "steps") as bar:
            for batch in islice(batches, len(losses), schedule.steps):
                optimizer.param_groups[0]["lr"] = schedule.rate(len(losses))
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
