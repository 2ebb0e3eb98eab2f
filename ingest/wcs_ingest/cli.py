"""wcs-ingest"""

import json
from pathlib import Path

import click

from wcs_retrieval.cli import common
from wcs_retrieval.settings import DEFAULT_ENCODER, Hardware


@click.group(cls=common.Group)
def main() -> None:
    """Build an index of categorised pages. Example: wcs-ingest wikipedia pages.parquet"""


@main.command()
@click.argument("source", type=common.FILE)
@common.index_option
@click.option("--encoder", default=DEFAULT_ENCODER)
@click.option("--embeddings", type=common.FILE)
@click.option("--limit", type=int)
@common.qdrant_url_option
@common.collection_option
@click.option("--shards", default=1)
@click.option("--replicas", default=1)
@common.hardware_options
def wikipedia(
    source: Path,
    index_folder: Path,
    encoder: str,
    embeddings: Path | None,
    limit: int | None,
    qdrant_url: str | None,
    collection: str | None,
    shards: int,
    replicas: int,
    hardware: Hardware,
) -> None:
    """Add pages to the index. Example: wcs-ingest wikipedia pages.parquet"""
    from itertools import islice

    import numpy as np
    import pyarrow.parquet as pq

    from wcs_ingest.pages import make_page
    from wcs_ingest.writer import Destination, open_writer
    from wcs_retrieval.arrays import unit_length
    from wcs_retrieval.encoder import Encoder
    from wcs_retrieval.files.tables import read_json_lines, read_parquet

    model = Encoder(encoder, hardware)
    read = read_parquet if source.suffix == ".parquet" else read_json_lines
    rows = islice(read(source).rows(), limit)
    if embeddings:
        table = pq.read_table(embeddings)
        where = {str(id_): row for row, id_ in enumerate(table["id"].to_pylist())}
        ready = table["embedding"].combine_chunks().flatten().to_numpy().reshape(len(where), -1)
    destination = Destination(index_folder, qdrant_url, collection, shards, replicas)
    with open_writer(destination, model.record()) as writer:
        while chunk := list(islice(rows, 8192 if embeddings else 256)):
            pages = writer.unstored(
                [
                    make_page(
                        "en.wikipedia.org"
                        if "wikipedia.org" in row.get("url", "")
                        else source.stem,
                        str(row["id"]),
                        row["title"],
                        row.get("url", ""),
                        row["text"],
                        row["categories"],
                        200,
                    )
                    for row in chunk
                ]
            )
            if pages and embeddings:
                found = ready[[where[page.payload["source_id"]] for page in pages]]
                writer.write(pages, unit_length(found.astype(np.float32)))
            elif pages:
                writer.write(pages, model.embed([page.payload["text"] for page in pages]))
        writer.store.optimize()


@main.command()
@common.index_option
@click.option("--verify", is_flag=True)
@common.json_option
def status(index_folder: Path, verify: bool, as_json: bool) -> None:
    """Say what the index holds. Example: wcs-ingest status --verify"""
    from wcs_ingest.writer import Destination, open_writer

    with open_writer(Destination(index_folder)) as writer:
        click.echo(
            json.dumps(
                {
                    "pages": writer.catalog.count("pages"),
                    "vectors": writer.store.count(),
                    "categories": writer.catalog.count("categories"),
                    "encoder": writer.manifest.encoder.name,
                }
            )
        )
