import csv
import json
import logging
import shutil
import signal

import pytest
from hypothesis import settings

import wcs_retrieval
from helpers import EXAMPLES, FLOAT32, SMALL_ENCODER
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _no_ambient_server():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("QDRANT_URL", raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def _no_default_judge():
    """As if it could not be downloaded. Tests of the judge name one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wcs_retrieval.training.steps.judge.DEFAULT_JUDGE", "./no/such/judge")
        yield


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_is_heard():
    """A shell's background job starts with SIGINT ignored, and would pass that to its children."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _logging_as_a_library():
    """An earlier command in this process has sent the notes to its own standard error."""
    log = logging.getLogger("wcs")
    log.handlers, log.propagate = [], True


@pytest.fixture(scope="session")
def encoder():
    """Shared, so never fine-tuned."""
    return TorchEncoder(SMALL_ENCODER, FLOAT32)


@pytest.fixture(scope="session")
def example_pages():
    lines = (EXAMPLES / "pages.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(scope="session")
def index_folder(tmp_path_factory):
    """The example corpus, ingested with the small encoder. Shared, so never written to."""
    from click.testing import CliRunner

    from wcs_ingest.cli import main

    folder = tmp_path_factory.mktemp("shared") / "index"
    arguments = [EXAMPLES / "pages.jsonl", "--index", folder, "--encoder", SMALL_ENCODER]
    result = CliRunner().invoke(main, ["wikipedia", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def index_copy(index_folder, tmp_path):
    return shutil.copytree(index_folder, tmp_path / "index")


@pytest.fixture(scope="session")
def example_texts():
    with (EXAMPLES / "texts.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def index(index_folder):
    return wcs_retrieval.open_index(index_folder)


@pytest.fixture(scope="session")
def model_folder(index, tmp_path_factory):
    """The default method on the examples. Shared, so never written to."""
    folder = tmp_path_factory.mktemp("shared") / "model"
    wcs_retrieval.train(EXAMPLES / "labels.txt", index, out=folder, hardware=FLOAT32)
    return folder


@pytest.fixture(scope="session")
def classifier(model_folder):
    return wcs_retrieval.load(model_folder, FLOAT32)
