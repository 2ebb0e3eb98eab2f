from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from tokenizers import Tokenizer
from torch import Tensor

Tokens = list[int]


class Network(Protocol):
    """Token ids in, one vector per sequence out."""

    tokenizer: Tokenizer
    dimension: int
    max_positions: int

    def __call__(self, sequences: Sequence[Tokens]) -> Tensor: ...

    def tuning(self, layers: int | None) -> AbstractContextManager[list[Tensor]]:
        """Yield the float32 weights of the top `layers`, or all, and keep what becomes of them."""
        ...

    def save(self, folder: Path) -> None: ...
