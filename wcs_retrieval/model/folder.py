"""The manifest and the arrays in a model's folder: all of a model but its encoder."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.records import parse_record
from wcs_retrieval.model.format_1 import scorers_of_format_1
from wcs_retrieval.model.scorers import SCORERS
from wcs_retrieval.model.scoring import Scorer
from wcs_schemas.manifests import HEAD_FILE, MODEL_FORMAT, MODEL_MANIFEST, ModelManifest


def write_parts(
    folder: Path, manifest: ModelManifest, scorers: Sequence[Scorer], categories: Floats
) -> None:
    arrays, settings = {"categories": categories}, list[dict[str, Any]]()
    for number, scorer in enumerate(scorers):
        settings.append({"kind": scorer.kind})
        for field in fields(scorer):
            if isinstance(value := getattr(scorer, field.name), np.ndarray):
                arrays[f"{number}.{field.name}"] = np.ascontiguousarray(value)
            else:
                settings[-1][field.name] = value
    manifest = manifest.model_copy(update={"format_version": MODEL_FORMAT, "scorers": settings})
    (folder / HEAD_FILE).write_bytes(save(arrays))
    (folder / MODEL_MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def read_parts(folder: Path) -> tuple[ModelManifest, list[Scorer], Floats]:
    if not (path := folder / MODEL_MANIFEST).is_file():
        raise WcsError(
            f"There is no model at {folder}. Train one with `wcs-train --labels FILE`, "
            "or name yours with --model."
        )
    manifest = parse_record(ModelManifest, path.read_bytes(), path)
    try:
        arrays = load_file(folder / HEAD_FILE)
        scorers = [_scorer(n, dict(one), arrays) for n, one in enumerate(manifest.scorers)]
        if manifest.format_version == 1:
            scorers = scorers_of_format_1(path, manifest, arrays)
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise WcsError(f"{folder} is damaged ({error}). Train it again.") from error
    return manifest, scorers, arrays.get("categories", np.empty(0))


def _scorer(number: int, settings: dict[str, Any], arrays: dict[str, Any]) -> Scorer:
    own = {key.split(".")[1]: arrays[key] for key in arrays if key.startswith(f"{number}.")}
    return SCORERS[settings.pop("kind")](**settings, **own)
