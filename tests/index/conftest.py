import os
import secrets
import warnings
from contextlib import closing

import pytest
from qdrant_client import QdrantClient
from testcontainers.community.qdrant import QdrantContainer
from testcontainers.core.config import testcontainers_config
from testcontainers.core.wait_strategies import HttpWaitStrategy

from index.parts import free_port, local_image
from wcs_schemas.manifests import ServerLocation


@pytest.fixture(scope="package")
def qdrant_url():
    """A real server, with its key in QDRANT_API_KEY."""
    if url := os.environ.get("WCS_TEST_QDRANT_URL"):
        yield url
        return
    image, key, port = local_image(), secrets.token_hex(), free_port()
    container = QdrantContainer(image, api_key=key).with_tmpfs_mount("/qdrant/storage")
    container.ports = {"6333/tcp": ("127.0.0.1", port)}
    container.with_env("QDRANT__TELEMETRY_DISABLED", "true")
    container.waiting_for(HttpWaitStrategy(6333, "/readyz").with_startup_timeout(30))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QDRANT_API_KEY", key)
        # The reaper is a second image to download, and `with` removes the container.
        patch.setattr(testcontainers_config, "ryuk_disabled", True)
        # The port is on loopback, even where testcontainers would guess a gateway.
        patch.setattr(container, "get_container_host_ip", lambda: "127.0.0.1")
        with container:
            yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="package")
def client(qdrant_url):
    with warnings.catch_warnings(action="ignore"):
        key = os.environ.get("QDRANT_API_KEY")
        plain = QdrantClient(qdrant_url, api_key=key, timeout=60, check_compatibility=False)
    with closing(plain):
        yield plain


@pytest.fixture(scope="module")
def new_location(qdrant_url, client):
    """Makes unused collection names, and deletes those collections afterwards."""
    names = []

    def make():
        names.append(f"wcs-test-{secrets.token_hex(6)}")
        return ServerLocation(url=qdrant_url, collection=names[-1])

    yield make
    for name in names:
        client.delete_collection(name)


@pytest.fixture
def location(new_location):
    return new_location()
