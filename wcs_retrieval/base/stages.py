"""Where a long run keeps its finished stages, so that it resumes after an interruption."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Any

from wcs_retrieval.base.atomic import STAGES, atomic_file
from wcs_retrieval.base.progress import log


@contextmanager
def stage_folder(out: Path) -> Iterator[Path]:
    """A folder in `out`, made by the first stage that is kept. Success removes it."""
    yield (folder := out.resolve() / STAGES)
    shutil.rmtree(folder, ignore_errors=True)


def stage_file(folder: Path, name: str, *inputs: object) -> Path:
    """A place that only a run on the same inputs finds."""
    digest = blake2b(digest_size=6)
    for part in inputs:
        for item in part if isinstance(part, Iterator | list) else [part]:
            digest.update(ascii(item).encode())
    return folder / digest.hexdigest() / name


def kept(path: Path, compute: Callable[[], Any]) -> Any:
    if path.exists():
        log.info(f"Reusing the {path.stem} of an interrupted run.")
    else:
        content = json.dumps(compute())
        with atomic_file(path) as staged:
            staged.write_text(content, encoding="utf-8")
    return json.loads(path.read_bytes())
