"""The manual's `sh` and `python` blocks run as printed.

A `bash` block needs the network or Docker, so only its options are checked.
"""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import click
import pytest

from helpers import BANK, COMET, EXAMPLES, LABELS, ROOT, SCRIPTS, run

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (*ROOT.glob("*.md"), ROOT / "schemas/README.md", *ROOT.glob("docs/**/*.md"))
}
COMMANDS = {
    f"{script} {name}".strip(): command
    for script, main in zip(SCRIPTS, map(resolve_name, SCRIPTS.values()), strict=True)
    for name, command in getattr(main, "commands", {"": main}).items()
}
# It needs a server, and tests/index runs it.
TESTED_ELSEWHERE = "docs/guides/direct-queries.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [page for page in sorted(PAGES) if blocks(page, language) and page != TESTED_ELSEWHERE]


@pytest.fixture
def workspace(index_folder, model_folder, tmp_path, monkeypatch):
    """The files that the guides suppose a reader has."""
    monkeypatch.chdir(tmp_path)
    for folder, name in ((EXAMPLES, "examples"), (index_folder, "wcs-index")):
        shutil.copytree(folder, name)
    shutil.copytree(model_folder, "wcs-model")
    shutil.copy(LABELS, "labels.txt")
    shutil.copy(EXAMPLES / "texts.csv", "checked.csv")
    for name, rows in {
        "tickets.csv": [("subject", "body"), ("Sky", COMET), ("Rates", BANK)],
        "articles.csv": [("body", "tags"), (COMET, "Comets|Telescopes"), (BANK, "Banks")],
    }.items():
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_commands_run(page, workspace):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = ["bash", "-eo", "pipefail", "-c", "".join(blocks(page, "sh"))]
    done = subprocess.run(script, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_runs_and_prints_what_its_comments_say(page, workspace, capsys):
    code = "".join(blocks(page, "python"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", code)


@pytest.mark.parametrize("page", pages_with("bash"))
def test_commands_that_need_the_network_have_real_options(page):
    for line in re.findall(r"\bwcs-[a-z]+ .*", "".join(blocks(page, "bash"))):
        [name] = [name for name in COMMANDS if line.startswith(name)]
        known = {word for option in COMMANDS[name].params for word in option.opts}
        assert {word for word in shlex.split(line, comments=True) if word[:2] == "--"} <= known


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_every_option_is_in_the_manual(name):
    assert re.search(rf"Examples?:.*{name}", run(COMMANDS[name], "--help").stdout, re.DOTALL)
    options = [one.opts[0] for one in COMMANDS[name].params if isinstance(one, click.Option)]
    manual = "".join(text for page, text in PAGES.items() if page != "CHANGELOG.md")
    assert [word for word in (name.split()[-1], *options) if word not in manual] == []


@pytest.mark.parametrize("page", sorted(PAGES))
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / (target or Path(page).name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]
