"""What needs no Qdrant: bad addresses, peers that misbehave, and the bytes of an upload."""

import gc
import json
import signal
import socket
import subprocess
import sys
import threading
import tracemalloc
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from index.parts import free_port, make_pages, make_payload
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.index import open_index
from wcs_retrieval.index.points import parse_points
from wcs_retrieval.index.stores import connection
from wcs_retrieval.index.stores.connection import Connection, post_for_bytes
from wcs_retrieval.index.stores.server import ServerStore
from wcs_retrieval.index.stores.upload import REQUEST_BYTES, upsert_bodies
from wcs_schemas.collection import VECTOR_NAME
from wcs_schemas.manifests import ServerLocation

EXISTS = (200, '{"result": {"exists": true}}')


@contextmanager
def serving(*answers, ready=200):
    """A server that gives these answers in turn, and then the last one for ever."""
    remaining = list(answers)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/readyz":
                status, body = ready, "plain text"
            else:
                status, body = remaining.pop(0) if remaining[1:] else remaining[0]
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body.encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def ask(url):
    with closing(Connection(url)) as opened:
        return opened.call(lambda client: client.collection_exists("pages"))


@pytest.mark.parametrize(
    "url",
    [
        "http://user:hunter2@127.0.0.1:1",
        "http://127.0.0.1:1?api-key=hunter2",
        "http://127.0.0.1:1,hunter2",
        "http://127.0.0.1:99999",
        "127.0.0.1:1",
        ":memory:",
    ],
)
def test_a_bad_url_is_refused_without_repeating_it(url):
    with pytest.raises(WcsError, match="A Qdrant URL looks like") as caught:
        Connection(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", ["", "..", "a/b", "a?b", "a b"])
def test_a_bad_collection_name_is_refused(name):
    with pytest.raises(WcsError, match="cannot name a collection"):
        ServerStore(ServerLocation(url="http://127.0.0.1:1", collection=name))


def test_a_collection_needs_a_server(tmp_path):
    with pytest.raises(WcsError, match="add --qdrant-url"):
        open_index(tmp_path, collection="pages")


def test_a_key_that_cannot_be_a_header_is_not_printed(monkeypatch):
    monkeypatch.setenv("QDRANT_API_KEY", "hunter2\nX-Other: 1")
    with pytest.raises(WcsError, match="QDRANT_API_KEY") as caught:
        Connection("http://127.0.0.1:1")
    assert "hunter2" not in str(caught.value)


def test_a_key_that_the_server_repeats_is_not_printed(monkeypatch):
    monkeypatch.setenv("QDRANT_API_KEY", "hunter2")
    refusal = (403, '{"status": {"error": "hunter2\\nis wrong"}}')
    with serving(refusal) as url, pytest.raises(WcsError, match=r"\(\*\*\* is wrong\)"):
        ask(url)


def test_a_closed_port_is_not_retried():
    with pytest.raises(WcsError, match="Cannot reach Qdrant"):
        Connection(f"http://127.0.0.1:{free_port()}")


def test_ctrl_c_ends_a_program_whose_requests_hang():
    program = """
import contextlib, sys
from wcs_retrieval.index.stores.connection import Connection
with contextlib.suppress(KeyboardInterrupt), contextlib.closing(Connection(sys.argv[1])) as opened:
    opened.map(lambda client, name: client.collection_exists(name), "abcdefgh")
"""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with subprocess.Popen([sys.executable, "-c", program, url]) as process:
            with server.accept()[0] as greeting:
                greeting.recv(4096)
                greeting.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok")
            with server, server.accept()[0] as unanswered:
                unanswered.recv(4096)
                process.send_signal(signal.SIGINT)
                assert process.wait(connection.REQUEST_SECONDS / 4) == 0


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(connection, "_GREETING_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(WcsError, match=r"Cannot reach Qdrant .*timed out"):
            Connection(url)


def read_points(url):
    with closing(Connection(url)) as server:
        return server.call(lambda client: parse_points(post_for_bytes(client, "c", "scroll", {})))


@pytest.mark.parametrize(
    "page", ["<html>", "[]", '{"result": {}}', '{"result": {"points": [1]}}', "[" * 9999]
)
def test_a_malformed_page_of_points_is_named_as_such(page):
    with serving((200, page)) as url, pytest.raises(WcsError, match="does not answer like Qdrant"):
        read_points(url)


def test_a_page_of_points_is_asked_for_again_and_comes_whole():
    payload = {"a\0b": ["\U0001f600\0", {"n": 2**64 - 1}], "x": 0.1, "": None}
    vector = {"d\xe9nse": [1, -0.25, 1e-7], "sparse": {"indices": [1], "values": [2.0]}}
    points = [{"id": 2**64 - 1, "payload": payload, "vector": vector}, {"id": "id", "vector": None}]
    page = json.dumps({"result": {"points": points, "next_page_offset": 7}})
    with serving((503, "busy"), (200, page)) as url:
        (first, second), offset = read_points(url)
    assert (first[:2], second, offset) == ((2**64 - 1, payload), ("id", {}, {}), 7)
    np.testing.assert_equal(first.vectors, {"d\xe9nse": np.float32([1, -0.25, 1e-7])})


@pytest.mark.parametrize("is_parsed", [True, False])
def test_no_request_or_answer_waits_for_the_garbage_collector(is_parsed):
    filler = "x" * 1_000_000

    def send(client):
        if is_parsed:
            return client.http.client.request(type_=dict, method="POST", url="/", content=filler)
        return post_for_bytes(client, "c", "scroll", filler)

    with serving((200, json.dumps({"a": filler}))) as url, closing(Connection(url)) as server:
        gc.disable()
        tracemalloc.start()
        try:
            for _ in range(20):
                server.call(send)
            held = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
            gc.enable()
    assert held < 5 * len(filler)


@pytest.mark.parametrize("answer", [(200, "<html>"), (200, "[]"), (200, "{}"), (404, "<html>")])
def test_another_kind_of_server_is_named_as_such(answer):
    with serving(answer) as url, pytest.raises(WcsError, match="does not answer like Qdrant"):
        ask(url)


def test_overload_and_rate_limits_are_waited_out():
    with serving((503, ""), (429, ""), EXISTS) as url:
        assert ask(url) is True


def test_retrying_ends(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_SECONDS", 0.2)
    failure = (500, '{"status": {"error": "No space left"}}')
    with serving(failure) as url, pytest.raises(WcsError, match=r"keeps failing \(No space left"):
        ask(url)


def test_nodes_that_are_down_or_catching_up_are_passed_over():
    with serving((200, '{"result": {"exists": false}}'), ready=503) as stale, serving(EXISTS) as up:
        assert ask(f"http://127.0.0.1:{free_port()},{stale}, {up}") is True


def test_every_float16_survives_an_upload_as_the_server_reads_it():
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    values = values[np.isfinite(values)]
    (body,) = upsert_bodies([1], values[None], [make_payload(1)], 1)
    sent = json.loads(body)["batch"]["vectors"][VECTOR_NAME][0]
    np.testing.assert_array_equal(np.float32(sent).astype(np.float16), values)


def test_uploads_are_split_by_bytes_and_by_points():
    ids, vectors, _ = make_pages(100)
    payloads = [make_payload(number, "é" * 50_000) for number in range(100)]
    for max_points in (7, 100):
        bodies = list(upsert_bodies(ids, vectors, payloads, max_points))
        batches = [json.loads(body)["batch"]["ids"] for body in bodies]
        assert [id_ for batch in batches for id_ in batch] == ids
        assert max(map(len, batches)) <= max_points
        assert max(map(len, bodies)) < REQUEST_BYTES * 1.01


def test_only_the_last_version_of_a_repeated_page_is_sent():
    _, vectors, payloads = make_pages(2)
    (body,) = upsert_bodies([9, 9], vectors, payloads, 1)
    assert json.loads(body)["batch"]["payloads"] == payloads[1:]
