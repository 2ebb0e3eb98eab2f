"""Time, memory, disk and query time of an ingest with ready vectors. Linux only.

    python benchmarks/ingest_scale.py pages.parquet vectors.parquet --pages 100000 1000000

The generated pages are the given ones again and again under new ids, each time with noise on
its vector. The two files must be in the same order, and the vectors int8.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from runner import installed, report, timed
from wcs_retrieval.index import open_index, status
from wcs_retrieval.retrieval.nearest import nearest_pages

# Copies stand near each other, so that the generated file compresses.
GROUP_ROWS, COPIES = 8192, 8
# Uniform noise of this size leaves a copy at a cosine of about 0.9 to its original.
NOISE = 15
LABELS, TOP = 18, 200


def generate(pages: pa.Table, count: int, path: Path) -> None:
    with pq.ParquetWriter(path, pages.schema, compression="zstd", use_dictionary=False) as writer:
        for start in range(0, count, GROUP_ROWS):
            ids = np.arange(start, min(count, start + GROUP_ROWS))
            rows = pages.take(ids // COPIES % len(pages))
            rows = rows.set_column(0, pages.schema.field(0), pa.array(ids))
            # The ingest checks its first batch against the encoder.
            writer.write_table(perturbed(rows, seed=start) if start else rows)


def perturbed(rows: pa.Table, seed: int) -> pa.Table:
    column = rows["embedding"].combine_chunks()
    values = column.flatten().to_numpy() // 2
    values += np.random.default_rng(seed).integers(-NOISE, NOISE + 1, len(values), np.int8)
    noisy = pa.FixedSizeListArray.from_arrays(values, len(values) // len(rows))
    return rows.set_column(len(rows.schema) - 1, rows.schema[-1], noisy.cast(column.type))


def own_megabytes(pid: int) -> float:
    """Anonymous memory of a process and its children, which leaves out mapped files."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1000
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return own + sum(own_megabytes(int(child)) for child in children)
    return 0


def measure_ingest(source: Path, index: Path, count: int, words: int) -> dict[str, float]:
    command = installed("wcs-ingest", "wikipedia", source, "--max-words", words)
    started, before, peak = time.monotonic(), os.times(), 0.0
    process = subprocess.Popen([*command, "--embeddings", source, "--index", index])
    while process.poll() is None:
        peak = max(peak, own_megabytes(process.pid))
        time.sleep(0.2)
    if process.returncode:
        sys.exit(process.returncode)
    seconds, after = time.monotonic() - started, os.times()
    cpu = after.children_user + after.children_system - before.children_user
    return {
        "seconds": seconds,
        "cpu_seconds": cpu - before.children_system,
        "pages_per_second": count / seconds,
        "peak_own_mb": peak,
        "catalog_gb": gigabytes([index / "catalog.duckdb"]),
        "shard_gb": gigabytes(list((index / "vectors").rglob("*"))),
    }


def gigabytes(files: list[Path]) -> float:
    return sum(file.stat().st_blocks for file in files) * 512 / 1e9


def measure_query(index: Path) -> dict[str, float]:
    started = time.monotonic()
    with open_index(index).connect() as store:
        figures = {"open_seconds": time.monotonic() - started}
        queries = store.vectors(store.ids(LABELS))
        for name in ("first_query_seconds", "next_query_seconds"):
            figures[name], hits = timed(
                lambda: nearest_pages(store, queries, np.arange(LABELS), TOP)
            )
        exact = nearest_pages(store, queries, np.arange(LABELS), TOP, exact=True)
    figures["recall_per_cent"] = 100 * np.isin(exact.ids, hits.ids).mean()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--pages", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--max-words", type=int, default=200, help="128 or more")
    parser.add_argument("--keep", type=Path, help="Move the last index here, for speed.py.")
    options = parser.parse_args()
    pages = pq.read_table(options.corpus, columns=["id", "url", "title", "text", "categories"])
    pages = pages.append_column("embedding", pq.read_table(options.vectors)["embedding"])
    pages = pages.combine_chunks()
    for count in options.pages:
        with tempfile.TemporaryDirectory() as folder:
            source, index = Path(folder, "pages.parquet"), Path(folder, "index")
            generate(pages, count, source)
            figures = measure_ingest(source, index, count, options.max_words)
            figures |= measure_query(index)
            figures["status_seconds"], held = timed(partial(status, index))
            assert held["vectors"] == count
            report({"pages": count} | figures)
            if options.keep and count == options.pages[-1]:
                shutil.move(index, options.keep)


if __name__ == "__main__":
    main()
