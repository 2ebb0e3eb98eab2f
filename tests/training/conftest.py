import numpy as np
import pytest

from wcs_retrieval import open_index
from wcs_retrieval.base.arrays import unit_length
from wcs_retrieval.index import Destination, Page, PageTable, hold_index


@pytest.fixture(scope="session")
def make_index(tmp_path_factory, encoder):
    """A real index of many pages, from a few: each is repeated with noise on its vector."""

    def make(pages, count):
        folder = tmp_path_factory.mktemp("large") / "index"
        rows = np.arange(count) % len(pages)
        vectors = encoder.embed([page["text"] for page in pages])[rows]
        noise = unit_length(np.random.default_rng(0).normal(size=vectors.shape))
        blank = {"corpus": "copies", "title": "", "url": "", "maintenance_categories": []}
        own = [blank | {key: page[key] for key in ("text", "categories")} for page in pages]
        copies = (Page.of(own[row] | {"source_id": str(n)}) for n, row in enumerate(rows))
        with hold_index(folder, may_start=True) as held:
            held.create(Destination(folder), encoder.record())
            with held.writer() as writer:
                writer.write(PageTable.of(copies), unit_length(vectors + 0.3 * noise))
                writer.finish()
        return open_index(folder)

    return make


@pytest.fixture(scope="session")
def large_index(make_index, example_pages):
    """Large enough to be trusted in full."""
    return make_index(example_pages, 20_000)
