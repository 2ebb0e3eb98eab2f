"""Defaults and choices that the commands need before anything heavy is imported."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

DEFAULT_INDEX = Path("wcs-index")
DEFAULT_MODEL = Path("wcs-model")
DEFAULT_ENCODER = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_WORDS = 200
MAX_TOKENS = 128

Precision = Literal["float32", "bfloat16", "float16"]


@dataclass(frozen=True)
class Hardware:
    """Where and how precisely the encoder runs. None picks the fastest at hand."""

    device: str | None = None
    precision: Precision | None = None


AUTOMATIC = Hardware()
