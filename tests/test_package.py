import re
import subprocess
import sys
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import click
import pytest

import wcs_retrieval
from helpers import LABELS, ROOT, run

SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
MANUAL = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))


def commands():
    for script, target in SCRIPTS.items():
        main = resolve_name(target)
        for name, command in getattr(main, "commands", {"": main}).items():
            yield pytest.param(f"{script} {name}".strip(), command, id=f"{script}{name}")


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_every_command_has_an_example_and_every_option_is_in_the_manual(name, command):
    assert re.search(rf"Examples?:.*{name}", run(command, "--help").stdout, re.DOTALL)
    options = [one.opts[0] for one in command.params if isinstance(one, click.Option)]
    assert [word for word in (name, *options) if word not in MANUAL] == []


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
    assert done.stderr == b""


def test_the_readmes_python_example(index_copy, monkeypatch, capsys):
    monkeypatch.chdir(index_copy.rename(index_copy.with_name("wcs-index")).parent)
    code = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    exec(code, {})
    assert capsys.readouterr().out.strip() == code.rpartition("# ")[2].strip()


def test_the_public_names_exist():
    assert all(callable(getattr(wcs_retrieval, name)) for name in wcs_retrieval.__all__)


def test_two_trainings_at_once_both_succeed(index_folder, tmp_path):
    command = [Path(sys.executable).with_name("wcs-train"), "--labels", LABELS, "--quick"]
    command += ["--index", index_folder, "--out", tmp_path / "model"]
    runs = [subprocess.Popen(command) for _ in range(2)]
    assert [one.wait() for one in runs] == [0, 0]
    assert wcs_retrieval.load(tmp_path / "model").predict(["A comet"]) == ["Space"]
