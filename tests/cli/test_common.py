"""What holds for every command: options work or are refused, and nothing of the user's is lost."""

import shutil

import pytest

from helpers import EXAMPLES, LABELS, refusal, run
from wcs_ingest import cli as ingest
from wcs_retrieval import load
from wcs_retrieval.cli import classify, evaluate, pretrain, query, train

TEXTS, PAGES = EXAMPLES / "texts.csv", EXAMPLES / "pages.jsonl"


@pytest.fixture(autouse=True)
def _workspace(index_folder, model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wcs-index").symlink_to(index_folder)
    (tmp_path / "wcs-model").symlink_to(model_folder)


@pytest.mark.parametrize(
    ("command", "arguments", "option"),
    [
        (classify, [TEXTS, "-o", "a.csv", "--json"], "--json"),
        (classify, [TEXTS, "--model", "a", "--model", "b"], "--model"),
        (classify, [TEXTS, "--sheet", "a"], "--sheet"),
        (classify, [TEXTS, "--encoding", "klingon"], "--encoding"),
        (classify, [TEXTS, "--header", "3-1"], "--header"),
        (classify, [PAGES, "--header", "1"], "--header"),
        (evaluate, [TEXTS, "--split", "test"], "--split"),
        (evaluate, ["hf://a/b", "--format", "csv"], "--format"),
        (train, ["--labels", LABELS, "--text-column", "a"], "--text-column"),
        (train, ["--labels", LABELS, "--no-index", "--index", "a"], "--index"),
        (train, ["--labels", LABELS, "--method", "vocabulary", "--template", "{}"], "template"),
        (query, ["--labels", LABELS, "--index", "a", "--qdrant-url", "b"], "--qdrant-url"),
        (ingest, ["wikipedia", PAGES, "--split", "test"], "--split"),
        (ingest, ["wikipedia", PAGES, "--mirror", "a"], "--mirror"),
    ],
)
def test_an_option_with_no_effect_is_refused(command, arguments, option):
    assert option in refusal(command.main, *arguments)


@pytest.mark.parametrize(
    ("command", "arguments", "name"),
    [
        (ingest, ["export"], "corpus.parquet"),
        (query, ["--labels", LABELS, "--pairs"], "mine.csv"),
        (evaluate, [TEXTS, "--report"], "mine.html"),
    ],
)
def test_only_a_commands_own_file_is_replaced(command, arguments, name, tmp_path):
    (tmp_path / name).write_text("text\nmine")
    assert "--force" in refusal(command.main, *arguments, name)
    assert (tmp_path / name).read_text() == "text\nmine"
    run(command.main, *arguments, name, "--force")
    run(command.main, *arguments, name)


def test_a_classifier_is_not_replaced_by_an_encoder(model_folder, tmp_path):
    shutil.copytree(model_folder, "copy")
    assert "holds a classifier" in refusal(pretrain.main, "--out", "copy")
    assert "the input" in refusal(classify.main, TEXTS, "--model", "copy", "-o", "copy/config.json")


def test_out_stays_the_same_folder_and_force_keeps_other_files(tmp_path):
    (out := tmp_path / "mounted").mkdir()
    (out / "thesis.txt").write_text("mine")
    identity = out.stat().st_ino
    run(train.main, "--labels", LABELS, "--quick", "--out", out, "--force")
    assert (out.stat().st_ino, (out / "thesis.txt").read_text()) == (identity, "mine")
    assert load(out).predict(["A comet"]) == ["Space"]
