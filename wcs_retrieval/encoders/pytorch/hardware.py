"""The device, precision, thread count and batch size that suit this machine."""

import os
from collections.abc import Iterator, Sequence, Sized
from typing import get_args

import torch

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.settings import Hardware, Precision

# A processor is fastest on batches that fit its cache; an accelerator needs large ones.
_CPU_BATCH_TOKENS = 1024
_ACCELERATOR_BATCH_TOKENS = 32_768


def choose_device(hardware: Hardware) -> torch.device:
    try:
        device = torch.device(hardware.device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise WcsError(
            f"Cannot use device {hardware.device!r} ({first_line(error)}). Try --device cpu."
        ) from error
    if device.type == "cpu" and "OMP_NUM_THREADS" not in os.environ:
        _respect_container_quota()
    return device


def choose_dtype(hardware: Hardware, device: torch.device) -> torch.dtype:
    if hardware.precision not in (None, *get_args(Precision)):
        raise WcsError(f"The precision must be one of {', '.join(get_args(Precision))}.")
    if hardware.precision:
        dtype: torch.dtype = getattr(torch, hardware.precision)
        return dtype
    if device.type == "cuda":
        return torch.float16
    # Where bfloat16 is only emulated, it is slower than float32.
    features = torch.cpu.get_capabilities()
    native = features.get("avx512_bf16") or features.get("amx_bf16")
    return torch.bfloat16 if device.type == "cpu" and native else torch.float32


def length_sorted_batches(
    sequences: Sequence[Sized], device: torch.device, widen: int = 1
) -> Iterator[list[int]]:
    """Row numbers, longest first, in batches under the device's token budget."""
    budget = widen * _CPU_BATCH_TOKENS if device.type == "cpu" else _ACCELERATOR_BATCH_TOKENS
    order = sorted(range(len(sequences)), key=lambda row: -len(sequences[row]))
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, len(sequences[order[start]])))
        yield order[start : start + size]
        start += size


def _respect_container_quota() -> None:
    """torch counts the host's cores; joblib also reads the cgroup quota and the affinity."""
    if torch.get_num_threads() > 2:
        from joblib import cpu_count

        torch.set_num_threads(min(torch.get_num_threads(), cpu_count()))
