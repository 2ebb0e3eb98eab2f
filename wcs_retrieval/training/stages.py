"""Where a long run keeps its finished stages, so that it resumes after an interruption."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path


@contextmanager
def stage_folder(out: Path, *inputs: object) -> Iterator[Path]:
    """A folder beside `out` that only a run on the same inputs finds. Success removes it."""
    digest = blake2b(digest_size=6)
    for part in inputs:
        for item in part if isinstance(part, Iterator | list) else [part]:
            digest.update(ascii(item).encode())
    out = out.resolve()
    folder = out.with_name(f"{out.name}.unfinished-{digest.hexdigest()}")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    except BaseException:
        if not any(folder.iterdir()):
            folder.rmdir()
        raise
    shutil.rmtree(folder)
