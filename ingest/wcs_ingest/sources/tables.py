"""Pages in a table: a user's own corpus, or another index's export."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from wcs_ingest.options import Selection
from wcs_ingest.sources.reading import Reading
from wcs_ingest.sources.records import Record
from wcs_ingest.sources.rows import USUAL_NAMES, records_of, require_columns
from wcs_ingest.sources.vectors import read_vectors
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.records import parse_record
from wcs_retrieval.encoders.probes import same_encoder
from wcs_retrieval.index import BATCH_PAGES
from wcs_retrieval.tables.parquet import read_parquet
from wcs_retrieval.tables.reading import format_of, read_table
from wcs_retrieval.tables.table import Placed
from wcs_schemas.manifests import CollectionRecord, EncoderRecord

# An export's Parquet metadata holds a CollectionRecord under this key.
EXPORT_KEY = b"wcs-retrieval"
_EXPORT_COLUMNS = ("corpus", "maintenance_categories")
# Not a name that a column can have.
_VECTOR = "\0vector"


def is_export(path: Path) -> bool:
    """A table that another program has added to keeps the note, but not the columns."""
    schema = read_parquet(path).schema
    return EXPORT_KEY in (schema.metadata or {}) and schema.names[-1] == "embedding"


class TableSource:
    batch_pages = BATCH_PAGES

    def __init__(self, path: Path, corpus: str, selection: Selection) -> None:
        self.name, self._path, self._corpus, self._selection = str(path), path, corpus, selection
        self.encoder: EncoderRecord | None = None  # for an export
        self.has_vectors = False
        if (selection.file_options.format or format_of(path)) == "parquet":
            record = (read_parquet(path).schema.metadata or {}).get(EXPORT_KEY)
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
        for record, row in records_of(self._rows(reading), self._corpus, self._selection, reading):
            if self.encoder:
                record = record._replace(
                    corpus=self._selection.corpus or row.get("corpus") or record.corpus,
                    maintenance_categories=row.get("maintenance_categories") or (),
                )
            yield record._replace(vector=row[_VECTOR]) if self.has_vectors else record

    def _rows(self, reading: Reading) -> Iterator[Placed]:
        columns = self._selection.columns
        expected = [columns.text] if columns.text else USUAL_NAMES["text"]
        table = read_table(self._path, expected, self._selection.file_options, reading.skip)
        reading.expected = table.length
        if table.schema is None:
            return self._estimating(table.placed(), reading)
        used = require_columns(table.columns, columns, self.name).values()
        wanted = {*used, *(_EXPORT_COLUMNS if self.encoder else ())}
        rows = read_parquet(self._path, [name for name in table.columns if name in wanted]).placed()
        if not self.has_vectors:
            return rows
        both = zip(rows, chain.from_iterable(read_vectors(self._path)), strict=True)
        return ((place, row | {_VECTOR: vector}) for (place, row), vector in both)

    def _estimating(self, rows: Iterator[Placed], reading: Reading) -> Iterator[Placed]:
        """A text file's number of rows, from the length of its first ones."""
        size, characters = self._path.stat().st_size, 0
        for number, (place, row) in enumerate(rows, 1):
            if number <= BATCH_PAGES:
                characters += len(str(row))
                reading.expected = number * size // characters
            yield place, row
