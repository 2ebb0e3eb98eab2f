"""Finding a sentence-transformers model's files, and reading its settings."""

import json
import re
from pathlib import Path
from typing import Any

from wcs_retrieval.base.errors import WcsError, first_line

WEIGHTS = "model.safetensors"
SETTINGS = "config_sentence_transformers.json"


def locate(name: str) -> Path:
    """A local folder as it is, or a hub model's, downloaded without pickles or exports."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(
                name,
                allow_patterns=["*.json", "*.safetensors", "*.txt", "*.model", "*.spm"],
                ignore_patterns=["onnx/*", "openvino/*", "coreml/*"],
            )
        )
    except Exception as error:  # The hub client's HTTP library has errors of its own.
        raise WcsError(
            f"{name} is not a folder, and could not be downloaded ({first_line(error)}). "
            "Check the name and the connection, or name a folder that holds the model."
        ) from error


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def read_prefixes(name: str, folder: Path) -> tuple[str, str]:
    """What the model expects before a query and before a passage."""
    prompts = read_json(folder / SETTINGS).get("prompts") or {}
    query, passage = prompts.get("query"), prompts.get("document") or prompts.get("passage")
    # The E5 models state their prefixes only in the model card.
    if not (query or passage) and re.search(r"\be5-(small|base|large)", Path(name).name):
        return "query: ", "passage: "
    return query or "", passage or ""


def write_prefixes(folder: Path, query: str, passage: str) -> None:
    settings = read_json(folder / SETTINGS) | {"prompts": {"query": query, "document": passage}}
    (folder / SETTINGS).write_text(json.dumps(settings, indent=2), encoding="utf-8")
