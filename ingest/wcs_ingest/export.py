"""Pages and vectors as one Parquet file, which `wcs-ingest wikipedia` reads back."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from wcs_ingest.folder import hold_index
from wcs_ingest.page_table import PAYLOAD
from wcs_ingest.sources.tables import EXPORT_KEY
from wcs_ingest.writer import existing_catalog
from wcs_retrieval.errors import WcsError
from wcs_retrieval.files.atomic import atomic_file
from wcs_retrieval.progress import progress_bar
from wcs_schemas.manifests import CollectionRecord


def export(folder: Path, target: Path) -> int:
    """Reads the catalog alone, so it works when Qdrant's files or server do not."""
    if target.suffix.lower() != ".parquet":
        raise WcsError(f"An export is Parquet. Name it {target.stem or 'pages'}.parquet.")
    with hold_index(folder) as manifest, existing_catalog(folder) as catalog:
        ids, dimension = catalog.ids(), manifest.encoder.dimension
        if not len(ids):
            raise WcsError(f"{folder} holds no pages. Add some with: wcs-ingest wikipedia")
        schema = pa.schema(
            [field.with_name("id") if field.name == "source_id" else field for field in PAYLOAD]
            + [("embedding", pa.list_(pa.float16(), dimension))],
            {EXPORT_KEY: CollectionRecord(encoder=manifest.encoder).model_dump_json()},
        )
        with (
            atomic_file(target) as path,
            path.open("wb") as file,
            pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=False) as parquet,
            progress_bar("Exporting", len(ids), "pages") as bar,
        ):
            for pages, vectors in catalog.read(ids):
                columns = pages.columns.select(PAYLOAD.names).columns
                columns.append(pa.FixedSizeListArray.from_arrays(vectors.ravel(), dimension))
                parquet.write_table(pa.table(columns, schema=schema))
                bar.update(len(pages))
        return len(ids)
