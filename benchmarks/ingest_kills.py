"""Kill ingests at random moments, and compare their indexes with undisturbed runs'.

    python -m benchmarks.ingest_kills --kills 60

Half the kills hit XML exports that are being embedded. The rest hit ready vectors, where the
time goes to DuckDB's commits and to Qdrant's writing.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.ingest.killing import survive_kills, write_editions
from tests.ingest.making import make_encoder, make_rows, write_jsonl
from tests.ingest.running import Workspace

DISTINCT_TEXTS = 100


def write_ready_editions(space: Workspace, pages: int) -> list[Path]:
    """Two exports that hold the same ids, each time with another text and vector."""
    folder = space.index.parent
    space.ingest(write_jsonl(folder / "texts.jsonl", make_rows(DISTINCT_TEXTS)))
    space.run("export", folder / "texts.parquet")
    texts, ids = pq.read_table(folder / "texts.parquet"), np.arange(pages)
    editions = [folder / "old.parquet", folder / "new.parquet"]
    for shift, path in enumerate(editions):
        rows = texts.take((ids + shift) % DISTINCT_TEXTS)
        pq.write_table(rows.set_column(1, "id", pa.array(ids)), path)
    return editions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kills, seed = options.kills // 2, options.seed
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        xml = Workspace(folder / "xml", make_encoder(folder / "narrow"))
        print(dict(survive_kills(xml, write_editions(folder, 10_000), kills, 1.5, seed)))
        ready = Workspace(folder / "ready", make_encoder(folder / "wide", width=384))
        editions = write_ready_editions(ready.beside("texts"), 30_000)
        print(dict(survive_kills(ready, editions, kills, 3, seed)))
