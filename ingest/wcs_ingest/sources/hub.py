"""Hugging Face data sets, streamed."""

from collections.abc import Iterator
from dataclasses import dataclass

from wcs_ingest.options import Selection
from wcs_ingest.sources.lookup import RowFinder
from wcs_ingest.sources.reading import Reading
from wcs_ingest.sources.records import Record
from wcs_ingest.sources.rows import records_of
from wcs_retrieval.tables.hub import HUB, load_dataset, read_hub
from wcs_retrieval.tables.table import Placed

PAPER_PAGES, PAPER_SUBSET = "wikimedia/wikipedia", "20231101.en"
PAPER_CATEGORIES = "seven-tychi/wikipedia-categories"


@dataclass(frozen=True)
class HubSource:
    name: str
    selection: Selection
    batch_pages = 2048

    def records(self, reading: Reading) -> Iterator[Record]:
        chosen = self.selection
        rows = _stream(self.name.removeprefix(HUB), chosen.subset, chosen.split, reading)
        # Each subset and split may count its ids from one.
        corpus = chosen.corpus or "/".join(filter(None, (self.name, chosen.subset, chosen.split)))
        return (record for record, _ in records_of(rows, corpus, chosen, reading))


@dataclass(frozen=True)
class PaperSource:
    """Wikimedia's pages, joined by id to the categories that the WC-SBERT authors gathered."""

    selection: Selection
    name = HUB + PAPER_PAGES
    batch_pages = HubSource.batch_pages

    def records(self, reading: Reading) -> Iterator[Record]:
        table = load_dataset(PAPER_CATEGORIES, None, "train", streaming=False).data.table
        ids = (id_ for chunk in table["id"].chunks for id_ in chunk.to_pylist())
        finder, categories = RowFinder(ids), table["categories"]

        def joined() -> Iterator[Placed]:
            for position, row in _stream(PAPER_PAGES, PAPER_SUBSET, "train", reading):
                found = finder.find(str(row["id"]))
                names = [] if found is None else categories[found].as_py() or []
                row["categories"] = [name.removeprefix("Category:") for name in names]
                yield position, row

        corpus = self.selection.corpus or "en.wikipedia.org"
        return (record for record, _ in records_of(joined(), corpus, self.selection, reading))


def _stream(name: str, subset: str | None, split: str, reading: Reading) -> Iterator[Placed]:
    table = read_hub(name, subset, split, streaming=True)
    reading.expected = table.length
    return table.placed()
