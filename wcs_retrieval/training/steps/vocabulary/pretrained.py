"""Pretrained language models, run by transformers."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.base.progress import progress_bar
from wcs_retrieval.encoders.folder import locate
from wcs_retrieval.encoders.pytorch.hardware import (
    choose_device,
    choose_dtype,
    length_sorted_batches,
)
from wcs_retrieval.settings import Hardware


def load_pretrained(kind: Any, name: str, hardware: Hardware) -> tuple[Any, Any]:
    """A transformers tokenizer and model, from safetensors only."""
    folder, device = locate(name), choose_device(hardware)
    try:
        model = kind.from_pretrained(
            folder, use_safetensors=True, dtype=choose_dtype(hardware, device)
        )
        return AutoTokenizer.from_pretrained(folder), model.to(device).eval()
    except (OSError, ValueError, ImportError) as error:
        raise WcsError(f"Cannot load {name} with {kind.__name__} ({first_line(error)}).") from error


class MaskedModel:
    """A source of words that could stand in another's place."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        self.tokenizer, self.model = load_pretrained(AutoModelForMaskedLM, name, hardware)
        self.tokenizer.backend_tokenizer.no_truncation()
        # A piece that continues a word decodes to something like "##ing", which is no word.
        pieces = [[token] for token in range(len(self.tokenizer))]
        self.words = [word.strip().lower() for word in self.tokenizer.batch_decode(pieces)]

    def replacements(
        self, sequences: list[list[int]], count: int, action: str
    ) -> Iterator[tuple[int, Tensor]]:
        """One unmasked pass gives the likeliest replacements at every position of a text."""
        device = self.model.device
        with progress_bar(action, len(sequences), "passages") as bar:
            for rows in length_sorted_batches(sequences, device):
                batch = {"input_ids": [sequences[row] for row in rows]}
                inputs = self.tokenizer.pad(batch, return_tensors="pt").to(device)
                with torch.inference_mode():
                    likeliest = self.model(**inputs).logits.topk(count).indices
                for row, replacements in zip(rows, likeliest, strict=True):
                    yield row, replacements[: len(sequences[row])]
                bar.update(len(rows))
