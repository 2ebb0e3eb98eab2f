"""Hugging Face data sets, streamed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from wcs_ingest.options import Selection
from wcs_ingest.pages import Record
from wcs_ingest.reading import Reading
from wcs_ingest.sources.lookup import RowFinder
from wcs_ingest.sources.rows import records_of
from wcs_retrieval.errors import WcsError, first_line
from wcs_retrieval.files.tables import Row

PAPER_PAGES, PAPER_SUBSET = "wikimedia/wikipedia", "20231101.en"
PAPER_CATEGORIES = "seven-tychi/wikipedia-categories"
_BATCH_ROWS = 1024


@dataclass(frozen=True)
class HubSource:
    repository: str
    selection: Selection
    batch_pages = 2048

    @property
    def name(self) -> str:
        return f"hf://{self.repository}"

    def records(self, reading: Reading) -> Iterator[Record]:
        chosen = self.selection
        rows = _stream(self.repository, chosen.subset, chosen.split, reading)
        # Each subset and split may count its ids from one.
        corpus = chosen.corpus or "/".join(filter(None, (self.name, chosen.subset, chosen.split)))
        return (record for record, _ in records_of(rows, corpus, chosen, reading))


@dataclass(frozen=True)
class PaperSource:
    """Wikimedia's pages, joined by id to the categories that the WC-SBERT authors gathered."""

    selection: Selection
    name = f"hf://{PAPER_PAGES}"
    batch_pages = HubSource.batch_pages

    def records(self, reading: Reading) -> Iterator[Record]:
        with _reporting(PAPER_CATEGORIES):
            table = _load(PAPER_CATEGORIES, None, "train", streaming=False).data.table
            ids = (id_ for chunk in table["id"].chunks for id_ in chunk.to_pylist())
            finder, categories = RowFinder(ids), table["categories"]

        def joined() -> Iterator[tuple[str, Row]]:
            for position, row in _stream(PAPER_PAGES, PAPER_SUBSET, "train", reading):
                found = finder.find(str(row["id"]))
                names = [] if found is None else categories[found].as_py() or []
                row["categories"] = [name.removeprefix("Category:") for name in names]
                yield position, row

        corpus = self.selection.corpus or "en.wikipedia.org"
        return (record for record, _ in records_of(joined(), corpus, self.selection, reading))


def _stream(
    repository: str, subset: str | None, split: str, reading: Reading
) -> Iterator[tuple[str, Row]]:
    number = 0
    with _reporting(repository):
        dataset = _load(repository, subset, split, streaming=True)
        sizes = dataset.info.splits or {}
        reading.expected = sizes[split].num_examples if split in sizes else None
        labels = {
            column: names
            for column, feature in (dataset.features or {}).items()
            if (names := getattr(getattr(feature, "feature", feature), "names", None))
        }
        for batch in dataset.with_format("arrow").iter(_BATCH_ROWS):
            for row in batch.to_pylist():
                for column, names in labels.items():
                    codes = row[column] if isinstance(row[column], list) else [row[column]]
                    row[column] = [names[code] for code in codes if code is not None and code >= 0]
                yield f"row {(number := number + 1)}", row


def _load(repository: str, subset: str | None, split: str, streaming: bool) -> Any:
    from datasets import load_dataset

    return load_dataset(repository, subset, split=split, streaming=streaming)


@contextmanager
def _reporting(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # From datasets, the hub client, its HTTP library or Arrow.
        raise WcsError(
            f"Cannot read the data set {repository} ({first_line(error)}). "
            "Check the name, --subset, --split and the connection, and run the command again."
        ) from error
