"""Pages in Parquet, JSON Lines or CSV: a user's own corpus, or another index's export."""

import json
from collections.abc import Iterator
from pathlib import Path

from wcs_ingest.options import Selection
from wcs_ingest.pages import Record
from wcs_ingest.reading import Reading
from wcs_ingest.sources.parquet import open_parquet, read_batches
from wcs_ingest.sources.rows import USUAL_NAMES, records_of, require_columns
from wcs_ingest.sources.vectors import unit_rows, vector_column
from wcs_retrieval.catalog import ROW_GROUP_PAGES
from wcs_retrieval.errors import WcsError
from wcs_retrieval.files.tables import Row, read_delimited, read_lines
from wcs_retrieval.manifests import parse_record
from wcs_retrieval.probes import same_encoder
from wcs_schemas.manifests import CollectionRecord, EncoderRecord

# An export's Parquet metadata holds a CollectionRecord under this key.
EXPORT_KEY = b"wcs-retrieval"
_EXPORT_COLUMNS = ("corpus", "maintenance_categories")

_PARQUET, _DELIMITED = (".parquet", ".pq"), (".csv", ".tsv")
TABLE_SUFFIXES = (*_PARQUET, *_DELIMITED, ".jsonl", ".ndjson", ".json")
# Not a name that a column can have.
_VECTOR = "\0vector"


class TableSource:
    batch_pages = ROW_GROUP_PAGES

    def __init__(self, path: Path, corpus: str, selection: Selection) -> None:
        self.name, self._path, self._corpus, self._selection = str(path), path, corpus, selection
        self.encoder: EncoderRecord | None = None  # for an export
        self.has_vectors = False
        if path.suffix.lower() in _PARQUET:
            with open_parquet(path) as parquet:
                record = (parquet.schema_arrow.metadata or {}).get(EXPORT_KEY)
            self.encoder = record and parse_record(CollectionRecord, record, path).encoder
            embeddings = selection.embeddings
            self.has_vectors = path.samefile(embeddings) if embeddings else bool(record)

    def require_encoder(self, ours: EncoderRecord) -> None:
        if self.has_vectors and self.encoder and not same_encoder(self.encoder, ours):
            raise WcsError(
                f"{self.name} was made with another encoder or other limits ({self.encoder.name})."
                " Ingest it into a new --index without --encoder, then run: wcs-ingest reembed"
            )

    def records(self, reading: Reading) -> Iterator[Record]:
        suffix = self._path.suffix.lower()
        read = self._parquet if suffix in _PARQUET else self._json_lines
        rows = self._delimited(reading) if suffix in _DELIMITED else read(reading)
        for record, row in records_of(rows, self._corpus, self._selection, reading):
            if self.encoder:
                record = record._replace(
                    corpus=self._selection.corpus or row.get("corpus") or record.corpus,
                    maintenance_categories=row.get("maintenance_categories") or (),
                )
            yield record._replace(vector=row[_VECTOR]) if self.has_vectors else record

    def _parquet(self, reading: Reading) -> Iterator[tuple[str, Row]]:
        number = 0
        with open_parquet(self._path) as parquet:
            reading.expected, schema = parquet.metadata.num_rows, parquet.schema_arrow
            vectors = vector_column(schema, self._path) if self.has_vectors else None
            used = require_columns(schema.names, self._selection.columns, self.name).values()
            wanted = {*used, vectors, *(_EXPORT_COLUMNS if self.encoder else ())}
            for batch in read_batches(parquet, [name for name in schema.names if name in wanted]):
                rows = batch.drop_columns([vectors] if vectors else []).to_pylist()
                if vectors:
                    for row, vector in zip(
                        rows, unit_rows(batch[vectors], self._path), strict=True
                    ):
                        row[_VECTOR] = vector
                for row in rows:
                    yield f"row {(number := number + 1)}", row

    def _json_lines(self, reading: Reading) -> Iterator[tuple[str, Row]]:
        size, characters = self._path.stat().st_size, 0
        for number, line in enumerate(read_lines(self._path), 1):
            characters += len(line)
            reading.expected = number * size // characters
            if not line.strip():
                continue
            if number == 1 and line.lstrip().startswith("["):
                raise WcsError(
                    f"{self.name} is a JSON array. Save it with one object on each line."
                )
            try:
                row = json.loads(line)
            except (ValueError, RecursionError) as error:
                if not line.endswith("\n"):
                    raise WcsError(
                        f"{self.name} is truncated in line {number}. "
                        "Get a whole copy, and run the command again."
                    ) from error
                row = None
            if isinstance(row, dict):
                yield f"line {number}", row
            else:
                reading.skip(f"line {number}", "it is not one JSON object")

    def _delimited(self, reading: Reading) -> Iterator[tuple[str, Row]]:
        columns = self._selection.columns
        expected = [columns.text] if columns.text else USUAL_NAMES["text"]
        size, characters = self._path.stat().st_size, 1
        for number, row in enumerate(read_delimited(self._path, expected, reading.skip).rows(), 1):
            characters += sum(map(len, row.values()))
            reading.expected = number * size // characters
            if any(row.values()):
                yield f"record {number}", row
