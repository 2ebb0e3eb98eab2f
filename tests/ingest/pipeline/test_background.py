import multiprocessing
from functools import partial

import numpy as np
import pytest

from wcs_ingest.pipeline.background import in_background
from wcs_ingest.sources.batch import Batch
from wcs_ingest.sources.records import Record, make_page
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.index.pages import PageTable


def make_batch(count, width):
    records = (Record("c", str(n), "Tee", "", "Grüner Tee", ["A", "B"][:n]) for n in range(count))
    pages = PageTable.of(make_page(record, 200) for record in records)
    vectors = np.random.default_rng(0).random((count, width)).astype(np.float16) if width else None
    return Batch("f\udce9e.csv", pages, vectors, ["Hidden"], {"a": "{}"}, "de", 7, None, 2, 1)


def test_batches_arrive_as_they_were_read():
    batches = [make_batch(3, 7), make_batch(0, 0), make_batch(1, 0), make_batch(3000, 384)]
    with in_background(partial(iter, batches)) as received:
        for theirs, ours in zip(received, batches, strict=True):
            np.testing.assert_array_equal(theirs.vectors, ours.vectors, strict=True)
            assert vars(theirs) | {"vectors": None} == vars(ours) | {"vectors": None}


def test_a_reader_killed_in_the_middle_of_a_batch_is_reported():
    others = set(multiprocessing.active_children())
    with in_background(partial(iter, [make_batch(1, 0), make_batch(3000, 384)])) as received:
        next(received)
        (reader,) = set(multiprocessing.active_children()) - others
        reader.join(0.2)  # The second batch is more than the socket holds.
        reader.kill()
        with pytest.raises(WcsError, match="reading process was killed"):
            next(received)
