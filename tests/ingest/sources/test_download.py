import bz2
import socket
import time

import pytest

from ingest.making import make_rows, multistream, xml_articles, xml_export
from ingest.running import payloads_of, read, read_batches
from wcs_retrieval.base.errors import WcsError

LATEST = "/enwiki/latest/enwiki-latest-pages-articles-multistream.xml.bz2"
ARTICLES = xml_articles(make_rows(600))
EXPORT, NEXT_EXPORT = multistream(ARTICLES), multistream(xml_articles(make_rows(600, seed=1)))


@pytest.fixture
def wikimedia(mirror):
    mirror.files[LATEST] = EXPORT
    return mirror


def test_a_broken_transfer_carries_on_from_its_last_byte(wikimedia):
    wikimedia.faults = [503, ("drop", 5000), 429, ("drop", 3000), 502]
    started = time.monotonic()
    assert len(read(mirror=wikimedia.url)) == 600
    assert wikimedia.offsets() == [0, 0, 5000, 5000, 8000, 8000]
    assert time.monotonic() - started >= 1, "Retry-After was not honoured"
    assert wikimedia.requests[0]["User-Agent"].startswith("wcs-retrieval/")


def test_a_server_without_ranges_still_gives_every_page_once(wikimedia):
    wikimedia.ranges, wikimedia.faults = False, [("drop", 5000)]
    assert read(mirror=wikimedia.url) == read(mirror=wikimedia.url)


def test_a_new_edition_is_never_joined_to_the_old(wikimedia):
    wikimedia.faults = [("drop", 9000), lambda: wikimedia.files.update({LATEST: NEXT_EXPORT})]
    batches = read_batches(mirror=wikimedia.url)
    first = next(batches)
    with pytest.raises(WcsError, match="new edition"):
        next(batches)
    assert 0 < len(first.pages) < 600
    resumed = read(mirror=wikimedia.url, bookmarks=first.bookmarks)
    assert [page["text"] for page in resumed] == [row["text"] for row in make_rows(600, seed=1)]


def test_a_resumed_run_asks_only_for_the_rest(wikimedia):
    (first,) = read_batches(mirror=wikimedia.url, limit=450)
    rest = read(mirror=wikimedia.url, bookmarks=first.bookmarks)
    assert wikimedia.offsets()[-1] > len(EXPORT) / 2
    assert payloads_of([first]) + rest == read(mirror=wikimedia.url)


def test_a_mirror_may_have_only_the_single_stream_export(mirror):
    content = bz2.compress(xml_export(ARTICLES[:3], language="zh-min-nan"))
    mirror.files["/zh_min_nanwiki/latest/zh_min_nanwiki-latest-pages-articles.xml.bz2"] = content
    assert len(read(mirror=mirror.url, language="zh-min-nan")) == 3


def test_a_list_of_shards_is_followed(mirror):
    shards = {"w-p10p19.xml.bz2": ARTICLES[9:19], "w-p2p9.xml.bz2": ARTICLES[1:9]}
    mirror.files = {f"/bzip2/{name}": multistream(pages) for name, pages in shards.items()}
    mirror.files["/bzip2/SHA256SUMS"] = "".join(f"{'0' * 64}  {n}\n" for n in shards).encode()
    pages = read(f"{mirror.url}/bzip2/SHA256SUMS")
    assert [int(page["source_id"]) for page in pages] == [*range(2, 20)]


def test_failures_end_in_a_message_without_secrets(wikimedia):
    with pytest.raises(WcsError, match="There is no") as caught:
        read(wikimedia.url.replace("//", "//me:secret@") + "/missing.xml?key=secret")
    assert "secret" not in str(caught.value)
    wikimedia.faults = [500] * 10
    with pytest.raises(WcsError, match="HTTP 500"):
        read(mirror=wikimedia.url)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(WcsError, match="Cannot download"):
            read(mirror=f"http://127.0.0.1:{silent.getsockname()[1]}")


def test_the_default_takes_the_first_articles_and_all_continues(wikimedia, space, monkeypatch):
    monkeypatch.setattr("wcs_ingest.cli.DEFAULT_LIMIT", 150)
    assert "Taking the first 150 articles" in space.ingest("--mirror", wikimedia.url)
    assert "450 pages added; 450 embedded." in space.ingest("--mirror", wikimedia.url, "--all")
    assert space.verify()["pages"] == 600
