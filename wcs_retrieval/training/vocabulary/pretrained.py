from typing import Any

from transformers import AutoTokenizer

from wcs_retrieval.encoder.folder import locate
from wcs_retrieval.encoder.hardware import choose_device, choose_dtype
from wcs_retrieval.errors import WcsError, first_line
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
