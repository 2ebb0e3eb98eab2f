"""Any other model, run by sentence-transformers itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from wcs_retrieval.encoders.pytorch.network import Tokens


class GeneralNetwork:
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        self._model = SentenceTransformer(
            str(folder),
            device=str(device),
            model_kwargs={"use_safetensors": True, "dtype": torch.float32},
        ).eval()
        self._device, self._dtype = device, dtype
        tokenizer = self._model.tokenizer
        self._is_static = isinstance(tokenizer, Tokenizer)
        backend = tokenizer if self._is_static else tokenizer.backend_tokenizer
        self.tokenizer = Tokenizer.from_str(backend.to_str())
        if self._is_static:
            self.tokenizer.post_processor = None
        self.dimension = self._model.get_embedding_dimension() or 0
        self.max_positions = int(min(self._model.max_seq_length or 512, 1 << 20))

    def __call__(self, sequences: Sequence[Tokens]) -> Tensor:
        rows = [torch.tensor(tokens, dtype=torch.long) for tokens in sequences]
        lengths = torch.tensor([len(tokens) for tokens in sequences])
        if self._is_static:
            features = {"input_ids": torch.cat(rows), "offsets": lengths.cumsum(0) - lengths}
        else:
            ids = pad_sequence(rows, True, self._model.tokenizer.pad_token_id or 0)
            mask = torch.arange(ids.shape[1]) < lengths[:, None]
            features = {"input_ids": ids, "attention_mask": mask.long()}
        with torch.autocast(self._device.type, self._dtype, self._dtype != torch.float32):
            output = self._model({key: value.to(self._device) for key, value in features.items()})
        vectors: Tensor = output["sentence_embedding"]
        return vectors.float()

    @contextmanager
    def tuning(self, layers: int | None) -> Iterator[list[Tensor]]:
        stacks = (part for part in self._model.modules() if isinstance(part, torch.nn.ModuleList))
        stack = max(stacks, key=len, default=None)
        tuned = stack[-layers:] if layers and stack else self._model
        self._model.requires_grad_(False)
        yield list(tuned.requires_grad_().parameters())

    def save(self, folder: Path) -> None:
        self._model.save(str(folder), create_model_card=False)
