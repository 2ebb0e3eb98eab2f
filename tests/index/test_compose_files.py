"""Brings up the Compose files in deploy/, and kills their nodes during writes and reads."""

import os
import secrets
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import numpy as np
import pytest

from index.parts import free_port, local_image, make_pages, make_record, make_vectors, unavailable
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.index.stores.server import ServerStore
from wcs_schemas.manifests import ServerLocation

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[2] / "deploy"
PORTS = ("QDRANT_PORT", "QDRANT_PORT_2", "QDRANT_PORT_3")
IDS, VECTORS, PAYLOADS = make_pages(3000)


def compose_program():
    plugin = ["docker", "compose"]
    if shutil.which("docker") and not subprocess.run(plugin, capture_output=True).returncode:
        return plugin
    return [shutil.which("docker-compose") or unavailable("Docker Compose is not installed.")]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.5)


@contextmanager
def running(file, nodes, monkeypatch):
    """Yields the collection's place, and a function that runs a Compose command."""
    monkeypatch.setenv("QDRANT_IMAGE", local_image())
    monkeypatch.setenv("QDRANT_API_KEY", secrets.token_hex())
    for name in PORTS:
        monkeypatch.setenv(name, str(free_port()))
    command = [*compose_program(), "-f", DEPLOY / file, "-p", f"wcs-test-{secrets.token_hex(4)}"]

    def compose(*arguments):
        output = subprocess.check_output([*command, *arguments], text=True)
        if arguments[0] in ("up", "start"):
            wait_until(lambda: compose("ps").count("(healthy)") == nodes)
        return output

    try:
        compose("up", "-d")
        urls = [f"http://127.0.0.1:{os.environ[name]}" for name in PORTS[:nodes]]
        assert {httpx.get(f"{url}/collections").status_code for url in urls} == {401}
        yield ServerLocation(url=",".join(urls), collection="pages"), compose
    finally:
        compose("down", "--volumes", "--timeout", "0")


def during(work, disturb):
    """Call `work(0)`, `work(1)` and so on, before, throughout and after `disturb`."""
    over = threading.Event()

    def repeat():
        step = 1
        while not over.is_set():
            work(step)
            step += 1
        work(step)
        return step + 1

    work(0)
    with ThreadPoolExecutor(1) as pool:
        steps = pool.submit(repeat)
        try:
            disturb()
        finally:
            over.set()
        return steps.result()


def write_during(store, disturb):
    """Write new pages all the while, and return their ids."""

    def write(step):
        store.upsert(range(100 * step + 1, 100 * step + 101), VECTORS[:100], PAYLOADS[:100])
        time.sleep(0.02)

    return list(range(1, 100 * during(write, disturb) + 1))


def test_killing_the_server_during_writes_loses_nothing(monkeypatch):
    with (
        running("compose.yaml", 1, monkeypatch) as (location, compose),
        closing(ServerStore.create(location, make_record())) as store,
    ):
        written = write_during(store, lambda: (compose("kill"), compose("start", "qdrant")))
        assert store.ids(10**6) == written
        assert store.payloads(written) == PAYLOADS[:100] * (len(written) // 100)


def test_a_cluster_survives_the_loss_of_any_one_node(monkeypatch):
    queries = make_vectors(4, seed=1)
    with (
        running("compose.cluster.yaml", 3, monkeypatch) as (location, compose),
        closing(ServerStore.create(location, make_record())) as store,
    ):
        store.upsert(IDS, VECTORS, PAYLOADS)
        # The store is talking to node1, and must move to another.
        written = write_during(store, lambda: compose("kill", "node1")) + sorted(IDS)
        assert store.ids(10**6) == written

        def read(_):
            for ranking in store.search(queries, 10**6):
                np.testing.assert_array_equal(np.sort(ranking.ids), written)

        during(read, lambda: compose("start", "node1"))
        during(read, lambda: compose("kill", "node2"))

        # Some shard has now lost both its replicas.
        compose("kill", "node3")
        monkeypatch.setattr("wcs_retrieval.index.stores.connection.RETRY_SECONDS", 1)
        with pytest.raises(WcsError, match="keeps failing"):
            store.search(queries, 10)
