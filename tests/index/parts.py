"""Made-up pages, and what the tests need of Docker."""

import os
import socket

import docker
import numpy as np
import pytest

from wcs_retrieval.base.arrays import unit_length
from wcs_schemas.collection import page_id
from wcs_schemas.manifests import CollectionRecord, EncoderRecord

DEFAULT_IMAGE = "qdrant/qdrant:v1.18.3"
DIMENSION = 32


def make_record(seed=0, noise=0.0, **changes):
    random = np.random.default_rng(seed)
    probe = unit_length(random.normal(size=DIMENSION) + noise * random.normal(size=DIMENSION))
    fields = {"name": "made-up", "dimension": DIMENSION, "max_words": 200, "max_tokens": 128}
    probes = {"a probe": probe.round(5).tolist(), "another": np.roll(probe, 1).round(5).tolist()}
    return CollectionRecord(encoder=EncoderRecord(**fields | changes, probes=probes))


def make_vectors(count, seed=0):
    """Unit vectors that float16 holds exactly."""
    vectors = unit_length(np.random.default_rng(seed).normal(size=(count, DIMENSION)))
    return vectors.astype(np.float16).astype(np.float32)


def make_payload(number, text="Some words."):
    return {
        "corpus": "made-up",
        "source_id": str(number),
        "title": f"Page {number}",
        "url": "",
        "text": text,
        "categories": [f"Topic {number % 7}"],
        "maintenance_categories": [],
    }


def make_pages(count):
    ids = [page_id("made-up", str(number)) for number in range(count)]
    return ids, make_vectors(count), [make_payload(number) for number in range(count)]


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def unavailable(reason):
    (pytest.fail if os.environ.get("WCS_TEST_REQUIRE_QDRANT") == "1" else pytest.skip)(reason)


def local_image():
    """The tests never download an image, so that they stay quick and work offline."""
    image = os.environ.get("WCS_TEST_QDRANT_IMAGE") or DEFAULT_IMAGE
    try:
        docker.from_env().images.get(image)
    except docker.errors.ImageNotFound:
        unavailable(f"No Qdrant: run `docker pull {image}`, or set WCS_TEST_QDRANT_URL.")
    except (docker.errors.DockerException, OSError):
        unavailable("No Qdrant: start Docker, or set WCS_TEST_QDRANT_URL.")
    return image
