"""DeBERTa-v3 classifiers, run on packed tokens.

Its attention also compares each token with a vector for each distance. transformers projects
those vectors again for every batch, which on short texts is much of the work.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers import Encoding
from torch import Tensor

from wcs_retrieval.encoders.folder import WEIGHTS, read_json
from wcs_retrieval.encoders.pytorch.layout import Layout
from wcs_retrieval.encoders.pytorch.packed import PackedNetwork

_IMPLEMENTED = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
    "norm_rel_ebd": "layer_norm",
    "position_buckets": 256,
    "max_relative_positions": -1,
    "max_position_embeddings": 512,
    "conv_kernel_size": None,
    "auto_map": None,
}
_PREFIX = "deberta."


def is_packable(folder: Path) -> bool:
    config = read_json(folder / "config.json")
    return (
        all(config.get(key) == value for key, value in _IMPLEMENTED.items())
        and sorted(config["pos_att_type"]) == ["c2p", "p2c"]
        and config.get("embedding_size") in (None, config["hidden_size"])
        and (folder / WEIGHTS).exists()
    )


class PackedDeberta(PackedNetwork):
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        stored = load_file(folder / WEIGHTS)
        weights = {name.removeprefix(_PREFIX): weight for name, weight in stored.items()}
        super().__init__(folder, weights, True, device, dtype)
        self._stored = stored
        self._by_distance: dict[str, Tensor] = {}

    def logits(self, pairs: Sequence[Encoding]) -> Tensor:
        first = self([pair.ids for pair in pairs]).to(self._dtype)
        pooled = self._linear(first, "pooler.dense", gelu=True).float()
        weight, bias = (self._weights[f"classifier.{part}"].float() for part in ("weight", "bias"))
        return pooled @ weight.T + bias

    def _embed(self, layout: Layout) -> Tensor:
        states = self._look_up("embeddings.word_embeddings", layout.ids)
        return self._normalise("embeddings.LayerNorm", states)

    def _attend(self, names: list[str], heads: Tensor, bias: Tensor | None) -> Tensor:
        query, key, value = heads.contiguous()
        _, count, width, size = query.shape
        scale = (3 * size) ** -0.5
        if names[0] not in self._by_distance:
            projected = self._linear(self._distances(), *names).unflatten(1, (3, count, size))
            self._by_distance[names[0]] = projected[:, :2].permute(1, 2, 3, 0) * scale
        middle = self.max_positions - 1
        queries, keys = self._by_distance[names[0]][..., middle - width + 1 : middle + width]
        scores = (query * scale) @ key.mT
        scores += _skewed(query, keys.flip(-1))
        scores += _skewed(key, queries).mT
        weights: Tensor = (scores if bias is None else scores.add_(bias)).softmax(-1)
        return weights.matmul(value)

    def _distances(self) -> Tensor:
        """A vector for each distance: its own up to 128, and shared logarithmically beyond."""
        span, most = self._config["position_buckets"], self.max_positions - 1
        offsets, half = torch.arange(-most, most + 1, device=self._device), span // 2
        far = (offsets.abs().clamp(min=half) / half).log() / math.log(most / half) * (half - 1)
        buckets = offsets.where(offsets.abs() <= half, (far.ceil().long() + half) * offsets.sign())
        vectors = self._look_up("encoder.rel_embeddings", (buckets + span).clamp(0, 2 * span - 1))
        return self._normalise("encoder.LayerNorm", vectors)


def _skewed(tokens: Tensor, by_distance: Tensor) -> Tensor:
    """Cell (i, j) is token i times the vector for the distance j - i."""
    rows, count, width, _ = tokens.shape
    products = tokens.transpose(0, 1).flatten(1, 2) @ by_distance
    across = 2 * width - 1
    strides = (width * across, rows * width * across, across - 1, 1)
    return products.as_strided((rows, count, width, width), strides, width - 1)
