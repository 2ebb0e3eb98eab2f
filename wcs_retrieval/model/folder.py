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
from wcs_retrieval.model.checksums import check_files, checksums
from wcs_retrieval.model.format_1 import scorers_of_format_1
from wcs_retrieval.model.scorers import SCORERS
from wcs_retrieval.model.scorers.linear import Linear
from wcs_retrieval.model.scoring import Scorer
from wcs_schemas.manifests import HEAD_FILE, MODEL_FORMAT, MODEL_MANIFEST, ModelManifest

KIND = "a classifier"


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
    (folder / HEAD_FILE).write_bytes(save(arrays))
    stored = {"format_version": MODEL_FORMAT, "scorers": settings, "files": checksums(folder)}
    manifest = manifest.model_copy(update=stored)
    (folder / MODEL_MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def read_parts(folder: Path) -> tuple[ModelManifest, list[Scorer], Floats]:
    if not (path := folder / MODEL_MANIFEST).is_file():
        raise WcsError(
            f"There is no model at {folder}. Train one with `wcs-train --labels FILE`, "
            "or name yours with --model."
        )
    manifest = parse_record(ModelManifest, path.read_bytes(), path)
    check_files(folder, manifest)
    try:
        arrays = load_file(folder / HEAD_FILE)
        scorers = [_scorer(n, dict(one), arrays) for n, one in enumerate(manifest.scorers)]
        if manifest.format_version == 1:
            scorers = scorers_of_format_1(path, manifest, arrays)
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise WcsError(f"{folder} is damaged ({error}). Train it again.") from error
    if not (scorers and manifest.labels and all(_fits(one, manifest) for one in scorers)):
        raise WcsError(f"{path} is damaged: its labels do not fit its scorers. Train it again.")
    return manifest, scorers, arrays.get("categories", np.empty(0))


def _scorer(number: int, settings: dict[str, Any], arrays: dict[str, Any]) -> Scorer:
    own = {key.split(".")[1]: arrays[key] for key in arrays if key.startswith(f"{number}.")}
    return SCORERS[settings.pop("kind")](**settings, **own)


def _fits(scorer: Scorer, manifest: ModelManifest) -> bool:
    return not isinstance(scorer, Linear) or len(scorer.directions) == len(manifest.owners())
