"""What every VectorStore promises, on the embedded store and on a real server."""

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qdrant_client import models

from index.parts import DIMENSION, make_pages, make_payload, make_record, make_vectors
from wcs_retrieval.index.stores.edge import EdgeStore
from wcs_retrieval.index.stores.server import ServerStore

IDS, VECTORS, PAYLOADS = make_pages(2500)
# Qdrant rounds a query to float16 too.
SCORE_ERROR = 1e-3
# Qdrant Cloud's two filter rules, and the limits that an operator can add.
STRICT = models.StrictModeConfig(
    enabled=True,
    unindexed_filtering_retrieve=False,
    unindexed_filtering_update=False,
    max_payload_index_count=100,
    max_query_limit=300,
    max_timeout=20,
    search_max_batchsize=5,
    search_max_oversampling=1.5,
    upsert_max_batchsize=200,
)


@pytest.fixture(scope="module", params=["embedded", "server", "strict server"])
def new_opener(request, tmp_path_factory):
    """Each call makes an empty store, and returns a function that opens it."""

    def embedded():
        folder = tmp_path_factory.mktemp("shard")
        EdgeStore.create(folder, make_record()).close()
        return lambda: EdgeStore(folder)

    if request.param == "embedded":
        return embedded
    new_location, client = map(request.getfixturevalue, ("new_location", "client"))

    def server():
        location = new_location()
        ServerStore.create(location, make_record(), shards=2).close()
        if request.param == "strict server":
            client.update_collection(location.collection, strict_mode_config=STRICT)
        return lambda: ServerStore(location)

    return server


@pytest.fixture
def empty(new_opener):
    with closing(new_opener()()) as store:
        yield store


@pytest.fixture(scope="module")
def scratch(new_opener):
    with closing(new_opener()()) as store:
        yield store


@pytest.fixture(scope="module")
def full(new_opener):
    with closing(new_opener()()) as store:
        store.upsert(IDS, VECTORS, PAYLOADS)
        store.optimize()
        yield store


def test_a_new_store_has_its_record_and_no_pages(empty):
    empty.upsert([], np.empty((0, DIMENSION), np.float32), [])
    assert empty.record() == make_record()
    assert (empty.count(), empty.ids(10), empty.payloads([])) == (0, [], [])
    assert empty.vectors([]).shape == (0, DIMENSION)
    assert [len(ranking.ids) for ranking in empty.search(make_vectors(2), 5)] == [0, 0]


def test_pages_are_there_after_reopening(new_opener):
    open_store = new_opener()
    with closing(open_store()) as store:
        store.upsert(IDS[:50], VECTORS[:50], PAYLOADS[:50])
    with closing(open_store()) as store:
        assert store.ids(100) == sorted(IDS[:50])
        assert store.record() == make_record()


def test_writing_a_page_again_replaces_it(empty):
    empty.upsert([1, 2**63 - 1], VECTORS[:2], PAYLOADS[:2])
    empty.upsert([1], VECTORS[2:3], PAYLOADS[2:3])
    assert empty.count() == 2
    assert empty.payloads([1, 2**63 - 1]) == [PAYLOADS[2], PAYLOADS[1]]
    np.testing.assert_array_equal(empty.vectors([1]), VECTORS[2:3])


def test_a_write_larger_than_one_request(empty):
    payloads = [make_payload(number, "word " * 50_000) for number in range(140)]
    empty.upsert(IDS[:140], VECTORS[:140], payloads)
    assert empty.count() == 140
    assert empty.payloads(IDS[139:140]) == payloads[139:]


@given(st.text())
def test_any_text_comes_back_unchanged(scratch, text):
    payload = make_payload(1, text) | {"title": text, "categories": [f'{text}"}}],%b', text]}
    scratch.upsert([1], VECTORS[:1], [payload])
    assert scratch.payloads([1]) == [payload]


def test_reads_follow_the_order_asked_for(full):
    rows = [*np.random.default_rng(1).permutation(len(IDS)), 5, 5]
    ids = [IDS[row] for row in rows]
    assert full.count() == len(IDS)
    assert full.payloads(ids) == [PAYLOADS[row] for row in rows]
    np.testing.assert_array_equal(full.vectors(ids), VECTORS[rows], strict=True)


@given(limit=st.integers(1, 3000), start=st.sampled_from(IDS) | st.integers(1, 2**63 - 1))
def test_ids_are_the_lowest_from_the_start(full, limit, start):
    assert full.ids(limit, start) == [id_ for id_ in sorted(IDS) if id_ >= start][:limit]


@pytest.mark.parametrize(
    ("queries", "limit", "threshold"),
    [(70, 10, None), (3, 600, None), (3, 700, None), (2, 10_000, None), (3, 2500, 0.1), (3, 9, 2)],
)
def test_an_exact_search_equals_brute_force(full, queries, limit, threshold):
    queries = make_vectors(queries, seed=1)
    rows = {id_: row for row, id_ in enumerate(IDS)}
    rankings = full.search(queries, limit, threshold, exact=True)
    for scores, ranking in zip(queries @ VECTORS.T, rankings, strict=True):
        best = np.sort(scores[scores > (threshold or -2)])[::-1][:limit]
        assert len(set(ranking.ids)) == len(best)
        np.testing.assert_allclose(ranking.scores, best, atol=SCORE_ERROR)
        found = scores[[rows[id_] for id_ in ranking.ids]]
        np.testing.assert_allclose(found, best, atol=SCORE_ERROR)


def test_the_default_search_finds_nearly_the_same_pages(full):
    queries = make_vectors(10, seed=2)
    pairs = zip(full.search(queries, 100), full.search(queries, 100, exact=True), strict=True)
    assert all(len(set(quick.ids) & set(exact.ids)) >= 98 for quick, exact in pairs)


def test_tied_pages_are_each_returned_once(empty):
    empty.upsert(IDS[:700], VECTORS[:1].repeat(700, 0), PAYLOADS[:700])
    (ranking,) = empty.search(VECTORS[:1], 1000)
    assert sorted(ranking.ids) == sorted(IDS[:700])
