import logging
import shutil

import pytest

from .making import make_encoder, make_rows, write_jsonl
from .mirror import Mirror
from .running import Workspace


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def other_encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture
def space(tmp_path, tiny_encoder):
    return Workspace(tmp_path / "index", tiny_encoder)


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("corpus") / "pages.jsonl", make_rows(100))


@pytest.fixture(scope="session")
def reference(tmp_path_factory, tiny_encoder, corpus_file):
    """`corpus_file`, ingested undisturbed. Shared, so never written to."""
    space = Workspace(tmp_path_factory.mktemp("reference") / "index", tiny_encoder)
    space.ingest(corpus_file)
    return space


@pytest.fixture
def filled(space, reference):
    shutil.copytree(reference.index, space.index)
    return space


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr("wcs_ingest.sources.download._FIRST_WAIT_SECONDS", 0.001)
    with Mirror() as server:
        yield server


@pytest.fixture
def notes(caplog, monkeypatch):
    """What the library logs, which the commands keep from the root logger."""
    monkeypatch.setattr(logging.getLogger("wcs"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("wcs"), "propagate", False)
    caplog.set_level(logging.INFO, "wcs")
    return caplog
