"""Texts to vectors, behind one protocol."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Protocol

from tokenizers import Tokenizer

from wcs_retrieval.base.arrays import Floats

Role = Literal["query", "passage"]


class Encoder(Protocol):
    tokenizer: Tokenizer
    texts_at_once: int  # enough to keep the device busy

    def embed(
        self, texts: Sequence[str], role: Role, windows: int, advance: Callable[[float], object]
    ) -> Floats: ...

    def save(self, folder: Path) -> None: ...


class Judge(Protocol):
    """Reads a text beside a statement, and gives the log odds that the statement is true of it."""

    name: str

    def margins(
        self, pairs: Sequence[tuple[str, str]], advance: Callable[[int], object] = ...
    ) -> Floats: ...

    def save(self, folder: Path) -> None: ...
