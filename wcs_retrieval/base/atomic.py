"""Files and folders that appear whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from filelock import FileLock

from wcs_retrieval.base.errors import WcsError

CONTENTS = "contents.json"


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a path to write, and move it to `target` if the block succeeds."""
    if target.exists() and not target.is_file():
        raise WcsError(f"{target} is not a regular file. Name a file to write.")
    target = target.resolve()
    with _staging(target) as staged:
        yield staged
        if target.exists():
            shutil.copymode(target, staged)
        _sync(staged)
        staged.replace(target)


@contextmanager
def atomic_folder(target: Path, marker: str) -> Iterator[Path]:
    """Yield a folder to fill, which then replaces `target`; see `check_replaceable`."""
    target = target.resolve()
    check_replaceable(target, marker)
    with _staging(target) as staged:
        staged.mkdir()
        yield staged
        written = sorted(path.name for path in staged.iterdir())
        (staged / CONTENTS).write_text(json.dumps([*written, CONTENTS]), encoding="utf-8")
        for path in staged.rglob("*"):
            _sync(path)
        with FileLock(Path(tempfile.gettempdir(), f"wcs-{crc32(bytes(target))}.lock")):
            check_replaceable(target, marker)
            replaced = staged.with_name("replaced")
            try:
                if target.exists():
                    target.rename(replaced)
                staged.rename(target)
            finally:
                if replaced.exists() and not target.exists():
                    replaced.rename(target)


def check_replaceable(target: Path, marker: str) -> None:
    """Only an empty folder, or one that has the file `marker` and only what we wrote, may go."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if not ((target / marker).exists() and (target / CONTENTS).exists()):
        raise WcsError(f"{target} exists and is not a model folder. Choose another --out.")
    ours = json.loads((target / CONTENTS).read_bytes())
    for path in target.iterdir():
        if path.name not in (*ours, ".DS_Store"):
            raise WcsError(f"Replacing {target} would delete {path}. Move it, or change --out.")


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
        yield Path(folder) / "new"


def _sync(path: Path) -> None:
    if path.is_file():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
