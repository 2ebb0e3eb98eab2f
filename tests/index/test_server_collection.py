"""Creating, joining and refusing collections on a real server."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from qdrant_client import models

from index.parts import DIMENSION, make_pages, make_record
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.index.opening import hold, open_index
from wcs_retrieval.index.stores.server import ServerStore
from wcs_schemas.collection import INDEXED_FIELDS, RECORD_KEY, VECTOR_NAME
from wcs_schemas.manifests import INDEX_MANIFEST, IndexManifest


@pytest.fixture
def store(location):
    with closing(ServerStore.create(location, make_record())) as store:
        yield store


def test_the_layout_is_as_documented(client, location):
    ServerStore.create(location, make_record(), shards=3).close()
    info = client.get_collection(location.collection)
    vector = info.config.params.vectors[VECTOR_NAME]
    assert (vector.datatype, vector.distance, vector.on_disk) == ("float16", "Dot", True)
    assert info.config.params.shard_number == 3
    assert info.config.quantization_config.scalar.type == "int8"
    assert set(info.payload_schema) == set(INDEXED_FIELDS)
    assert info.config.metadata == {RECORD_KEY: make_record().model_dump()}


def test_only_a_bulk_load_puts_off_indexing(client, location, store, monkeypatch):
    def is_indexing():
        config = client.get_collection(location.collection).config
        return config.optimizer_config.indexing_threshold > 0

    monkeypatch.setattr("wcs_retrieval.index.stores.server._BULK_PAGES", 100)
    assert not is_indexing()
    store.optimize()
    store.upsert(*make_pages(60))
    assert is_indexing()
    store.upsert(*make_pages(60))
    assert not is_indexing()
    store.optimize()
    assert is_indexing()


def test_the_same_encoder_joins_at_another_precision_and_path(location, store):
    store.upsert(*make_pages(5))
    record = make_record(noise=0.02, name="/models/copy")
    with closing(ServerStore.create(location, record)) as joined:
        assert (joined.count(), joined.record()) == (5, make_record())


@pytest.mark.parametrize("change", [{"seed": 1}, {"max_tokens": 64}, {"max_words": 50}])
def test_another_encoder_is_refused(location, store, change):
    with pytest.raises(WcsError, match="another encoder"):
        ServerStore.create(location, make_record(**change))
    with closing(ServerStore(location)) as reopened:
        assert reopened.record() == make_record()


def test_of_racing_machines_only_those_with_the_winning_encoder_join(location):
    def create(seed):
        try:
            with closing(ServerStore.create(location, make_record(seed))) as store:
                return store.record() == make_record(seed)
        except WcsError as error:
            return "another encoder" not in str(error) and str(error)

    with ThreadPoolExecutor(4) as pool:
        joined = list(pool.map(create, [0, 1, 0, 1]))
    assert joined in ([True, False, True, False], [False, True, False, True])


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        (None, "not made by wcs-ingest"),
        ({RECORD_KEY: "something"}, "damaged or not ours"),
        ({RECORD_KEY: {"format_version": 99}}, "Upgrade wcs-retrieval"),
    ],
)
def test_a_collection_that_is_not_ours_is_never_touched(client, location, metadata, message):
    vector = models.VectorParams(size=DIMENSION, distance="Dot")
    client.create_collection(location.collection, {VECTOR_NAME: vector}, metadata=metadata)
    before = client.get_collection(location.collection)
    with pytest.raises(WcsError, match=message):
        ServerStore.create(location, make_record())
    with pytest.raises(WcsError, match=message):
        ServerStore(location)
    assert client.get_collection(location.collection) == before


def test_more_replicas_than_nodes_creates_nothing(client, location):
    with pytest.raises(WcsError, match="50 replicas need 50 nodes"):
        ServerStore.create(location, make_record(), replicas=50)
    assert not client.collection_exists(location.collection)


def test_a_missing_collection_says_how_to_make_it(location):
    with pytest.raises(WcsError, match=r"There is no collection .* wcs-ingest"):
        ServerStore(location)


def test_an_enormous_limit_returns_every_page(store):
    ids, vectors, payloads = make_pages(5)
    store.upsert(ids, vectors, payloads)
    assert sorted(store.search(vectors[:1], 10**30)[0].ids) == store.ids(10**30) == sorted(ids)


def test_a_missing_page_is_an_error_and_not_a_short_answer(store):
    with pytest.raises(WcsError, match="Page 7 is missing"):
        store.vectors([7])


@pytest.mark.parametrize("key", ["", "not-the-key"])
def test_a_wrong_key_is_one_line_without_the_key(location, monkeypatch, key):
    if not os.environ.get("QDRANT_API_KEY"):
        pytest.skip("This server asks for no key.")
    monkeypatch.setenv("QDRANT_API_KEY", key)
    with pytest.raises(WcsError, match=r"^.*denied access.*QDRANT_API_KEY.*$") as caught:
        ServerStore(location)
    assert "not-the-key" not in str(caught.value)


def test_a_url_needs_no_local_index(location, store, tmp_path):
    index = open_index(tmp_path / "absent", location.url, location.collection)
    assert index.manifest.encoder == make_record().encoder
    with pytest.raises(WcsError, match="holds no pages"), index.connect():
        pass
    store.upsert(*make_pages(5))
    with index.connect() as connected:
        assert connected.count() == 5
    assert not (tmp_path / "absent").exists()


def test_an_index_remembers_its_collection_and_is_read_while_held(location, store, tmp_path):
    store.upsert(*make_pages(5))
    manifest = IndexManifest(encoder=make_record(noise=0.02).encoder, server=location)
    (tmp_path / INDEX_MANIFEST).write_text(manifest.model_dump_json())
    for url in (None, location.url):
        with hold(tmp_path), open_index(tmp_path, url).connect() as connected:
            assert connected.count() == 5


def test_an_index_refuses_a_collection_remade_with_another_encoder(location, store, tmp_path):
    manifest = IndexManifest(encoder=make_record(seed=1).encoder, server=location)
    (tmp_path / INDEX_MANIFEST).write_text(manifest.model_dump_json())
    with pytest.raises(WcsError, match="another encoder"):
        open_index(tmp_path).open_store()
