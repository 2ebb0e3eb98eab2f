"""An index's folder: holding it, creating it, and replacing its parts all at once."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wcs_ingest.catalog import Catalog
from wcs_ingest.options import Destination
from wcs_ingest.server import create_collection, location_of
from wcs_retrieval.catalog import open_catalog
from wcs_retrieval.errors import WcsError
from wcs_retrieval.files.atomic import atomic_file
from wcs_retrieval.index import hold, open_index
from wcs_retrieval.store.edge import EdgeStore
from wcs_schemas.manifests import (
    CATALOG_FILE,
    INDEX_MANIFEST,
    SHARD_FOLDER,
    CollectionRecord,
    EncoderRecord,
    IndexManifest,
)

STAGED = "staged"
_COMMITTED = "committed"
_REPLACED = "replaced"
_CATALOG_LOG = f"{CATALOG_FILE}.wal"
_HARMLESS = {"lock", "lock-holder", ".DS_Store", ".gitkeep", "lost+found"}


@contextmanager
def hold_index(folder: Path) -> Iterator[IndexManifest]:
    """Hold an index that must exist."""
    if not (folder / _COMMITTED).exists():
        open_index(folder)
    with hold(folder):
        _move_in(folder)
        yield open_index(folder).manifest


@contextmanager
def hold_or_start_index(folder: Path) -> Iterator[IndexManifest | None]:
    """Hold an index, or the place for one. If none comes of it, nothing is left behind."""
    is_new = not folder.exists()
    if not is_new:
        _refuse_foreign(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with hold(folder):
        _move_in(folder)
        try:
            yield open_index(folder).manifest if (folder / INDEX_MANIFEST).exists() else None
        finally:
            if is_new and not (folder / INDEX_MANIFEST).exists():
                shutil.rmtree(folder, ignore_errors=True)


def create_index(destination: Destination, encoder: EncoderRecord) -> None:
    staged = fresh_stage(destination.folder)
    record, server = CollectionRecord(encoder=encoder), location_of(destination)
    if server:
        create_collection(server, record, destination).close()
    else:
        EdgeStore.create(staged / SHARD_FOLDER, record).close()
    ensure_catalog(staged)
    write_manifest(staged, IndexManifest(encoder=encoder, server=server))
    commit(destination.folder, staged)


def ensure_catalog(folder: Path) -> None:
    if not (folder / CATALOG_FILE).exists():
        with open_catalog(folder) as connection:
            Catalog(connection)


def write_manifest(folder: Path, manifest: IndexManifest) -> None:
    with atomic_file(folder / INDEX_MANIFEST) as path:
        path.write_text(manifest.model_dump_json(), encoding="utf-8")


def fresh_stage(folder: Path) -> Path:
    shutil.rmtree(folder / STAGED, ignore_errors=True)
    (folder / STAGED).mkdir(parents=True)
    return folder / STAGED


def commit(folder: Path, staged: Path) -> None:
    """Replace the parts that `staged` holds. After one rename, the next holder can finish it."""
    staged.rename(folder / _COMMITTED)
    _move_in(folder)


def _move_in(folder: Path) -> None:
    committed = folder / _COMMITTED
    if not committed.exists():
        return
    if (committed / CATALOG_FILE).exists():
        (folder / _CATALOG_LOG).unlink(missing_ok=True)
    if (committed / SHARD_FOLDER).exists() and (folder / SHARD_FOLDER).exists():
        (folder / SHARD_FOLDER).rename(committed / _REPLACED)
    for name in (CATALOG_FILE, _CATALOG_LOG, SHARD_FOLDER, INDEX_MANIFEST):
        if (committed / name).exists():
            (committed / name).replace(folder / name)
    shutil.rmtree(committed)


def _refuse_foreign(folder: Path) -> None:
    if not folder.is_dir():
        raise WcsError(f"{folder} is a file, not an index folder. Choose another --index.")
    names = {path.name for path in folder.iterdir()}
    if "lock" in names:  # Then these are what a killed command has left.
        names = {INDEX_MANIFEST} if _COMMITTED in names else names - {STAGED}
    if INDEX_MANIFEST not in names and names - _HARMLESS:
        raise WcsError(f"{folder} holds other files and is not an index. Choose another --index.")
