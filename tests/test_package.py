import subprocess
import sys
from pathlib import Path

import wcs_retrieval
from helpers import LABELS, SCRIPTS


def test_importing_and_help_load_nothing_heavy():
    modules = ", ".join(target.partition(":")[0] for target in SCRIPTS.values())
    code = f"import sys, logging, {modules}; print(*sys.modules, *logging.root.handlers)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numpy", "duckdb", "pyarrow", "<StreamHandler"} & {*loaded}


def test_the_installed_command_classifies_a_pipe(model_folder):
    command = [Path(sys.executable).with_name("wcs-classify"), "-", "--model", model_folder]
    done = subprocess.run(
        command, input=b"The bank raised rates\n", capture_output=True, check=True
    )
    assert done.stdout.splitlines()[1].startswith(b"The bank raised rates,Finance,0.")
    assert done.stderr.startswith(b"Column read: text. Rows: 1.")


def test_the_public_names_exist():
    assert all(callable(getattr(wcs_retrieval, name)) for name in wcs_retrieval.__all__)


def test_two_trainings_at_once_both_succeed(index_folder, tmp_path):
    command = [Path(sys.executable).with_name("wcs-train"), "--labels", LABELS, "--quick"]
    command += ["--index", index_folder, "--out", tmp_path / "model"]
    runs = [subprocess.Popen(command) for _ in range(2)]
    assert [one.wait() for one in runs] == [0, 0]
    assert wcs_retrieval.load(tmp_path / "model").predict(["A comet"]) == ["Space"]
