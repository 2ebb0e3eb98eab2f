"""Pages and vectors as one Parquet file, which `wcs-ingest wikipedia` reads back."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from wcs_ingest.sources.tables import EXPORT_KEY, is_export
from wcs_retrieval.base.atomic import check_file
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.progress import progress_bar
from wcs_retrieval.index import PAYLOAD, hold_index
from wcs_retrieval.tables.writing import write_parquet
from wcs_schemas.manifests import CollectionRecord


def export(folder: Path, target: Path, force: bool = False) -> int:
    """Reads the catalog alone, so it works when Qdrant's files or server do not."""
    if target.suffix.lower() != ".parquet":
        raise WcsError(f"An export is Parquet. Name it {target.stem or 'pages'}.parquet.")
    check_file(target, is_export, "an export of an index", force)
    with hold_index(folder) as held, held.catalog() as catalog:
        ids, encoder = catalog.ids(), held.manifest.encoder
        if not len(ids):
            raise WcsError(f"{folder} holds no pages. Add some with: wcs-ingest wikipedia")
        schema = pa.schema(
            [field.with_name("id") if field.name == "source_id" else field for field in PAYLOAD]
            + [("embedding", pa.list_(pa.float16(), encoder.dimension))],
            {EXPORT_KEY: CollectionRecord(encoder=encoder).model_dump_json()},
        )

        def batches() -> Iterator[list[pa.Array]]:
            with progress_bar("Exporting", len(ids), "pages") as bar:
                for pages, vectors in catalog.read(ids):
                    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), encoder.dimension)
                    yield [*pages.columns.select(PAYLOAD.names).columns, column]
                    bar.update(len(pages))

        write_parquet(batches(), schema, target, compression="zstd", use_dictionary=False)
        return len(ids)
