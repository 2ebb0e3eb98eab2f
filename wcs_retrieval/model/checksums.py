"""Whether a model's folder holds the files that were saved there, and no others that would load."""

import re
from collections.abc import Iterator
from pathlib import Path

import xxhash

from wcs_retrieval.base.atomic import CONTENTS, listed_contents
from wcs_retrieval.base.errors import WcsError
from wcs_schemas.manifests import CARD_FILE, MODEL_MANIFEST, REPORT_FILE, ModelManifest

_UNCHECKED = (MODEL_MANIFEST, CONTENTS, CARD_FILE, REPORT_FILE)
_WOULD_LOAD = re.compile(r".*(config|token).*\.json|modules\.json|vocab\..*|.*\.(safetensors|bin)")
_BLOCK_BYTES = 1 << 20


def checksums(folder: Path) -> dict[str, str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name: _checksum(folder / name) for name in sorted(names) if name not in _UNCHECKED}


def check_files(folder: Path, manifest: ModelManifest) -> None:
    if fault := next(_faults(folder, manifest), None):
        raise WcsError(f"The model at {folder} {fault}")


def _faults(folder: Path, manifest: ModelManifest) -> Iterator[str]:
    remedy = "Copy the whole folder again, or train it again."
    # Format 1 listed its files, but had no checksums.
    known = manifest.files or dict.fromkeys(listed_contents(folder), "")
    for name, checksum in known.items():
        if not ((folder / name).exists() or name in _UNCHECKED):
            yield f"lacks its {name}. {remedy}"
        elif checksum and not ((folder / name).is_file() and _checksum(folder / name) == checksum):
            yield f"has a damaged or changed {name}. {remedy}"
    for parent in {Path(name).parent for name in known}:
        for path in sorted((folder / parent).iterdir()):
            if _WOULD_LOAD.fullmatch(path.name) and (parent / path.name).as_posix() not in known:
                yield f"has an unknown file, {parent / path.name}. Move it out of the folder."


def _checksum(path: Path) -> str:
    """Git on Windows changes the line endings of text files, which does them no harm."""
    digest, is_text = xxhash.xxh3_64(), path.suffix in (".json", ".txt", ".md")
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block.replace(b"\r", b"") if is_text else block)
    return digest.hexdigest()
