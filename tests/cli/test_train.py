import json
import re
import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from helpers import FLOAT32, LABELS, SMALL_ENCODER, accuracy, refusal, run
from wcs_retrieval import WcsError, load, train
from wcs_retrieval.cli.train import main


def test_the_default_fine_tunes_and_classifies(classifier, encoder, example_texts):
    assert accuracy(classifier, *example_texts) > 0.75
    assert classifier.manifest.losses
    assert np.abs(classifier.encoder.embed(["Tea"]) - encoder.embed(["Tea"])).max() > 1e-4


def test_the_same_seed_gives_the_same_model(index, model_folder, tmp_path):
    for seed in (0, 1):
        train(LABELS, index, out=tmp_path, seed=seed, hardware=FLOAT32)
        for name in ("model.safetensors", "head.safetensors"):
            same = (tmp_path / name).read_bytes() == (model_folder / name).read_bytes()
            assert same == (seed == 0)


def test_the_folder_is_plain_and_loads_in_sentence_transformers(model_folder, classifier):
    files = [path for path in model_folder.rglob("*") if path.is_file()]
    others = {path.name for path in files if path.suffix not in (".json", ".safetensors")}
    assert others == {"README.md", "report.html"}
    theirs = SentenceTransformer(str(model_folder), device="cpu").encode(["A comet"])
    np.testing.assert_allclose(theirs, classifier.encoder.embed(["A comet"]), atol=1e-5)


def test_a_label_that_the_index_lacks_works_and_is_named(index_folder, tmp_path):
    (tmp_path / "labels.txt").write_text(
        "Sports\nSpace\nHealth\nBusiness\nScience\nKnitting <b>yarn</b>\n"
    )
    options = ["--labels", tmp_path / "labels.txt", "--index", index_folder]
    result = run(main, *options, "--out", tmp_path / "model")
    [weak] = re.findall(r"little on (.*?)\. Such", result.stderr)
    assert "'Knitting <b>yarn</b>'" in weak
    assert "'Sports'" not in weak
    assert "Ball games" in result.stdout or "Team sports" in result.stdout
    assert load(tmp_path / "model").predict(["I made a wool scarf"]) == ["Knitting <b>yarn</b>"]
    report = (tmp_path / "model" / "report.html").read_text()
    assert "&lt;b&gt;yarn" in report
    assert "<b>yarn" not in report + (tmp_path / "model" / "README.md").read_text()


@pytest.mark.parametrize("is_model", [False, True])
def test_out_never_deletes_a_users_file(index_folder, model_folder, tmp_path, is_model):
    if is_model:
        shutil.copytree(model_folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "thesis.txt").write_text("mine")
    assert "--out" in refusal(main, "--labels", LABELS, "--index", index_folder, "--out", tmp_path)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_a_failed_save_keeps_the_earlier_model(classifier, tmp_path, monkeypatch):
    classifier.save(tmp_path / "model")
    monkeypatch.setattr("wcs_retrieval.model.classifier.write_parts", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        classifier.save(tmp_path / "model")
    assert load(tmp_path / "model").predict(["A comet"]) == ["Space"]
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["model"]


def test_a_newer_model_is_refused(tmp_path):
    (tmp_path / "classifier.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(WcsError, match="Upgrade"):
        load(tmp_path)


def test_the_published_method_accumulates_pairs(index_folder, tmp_path, example_texts):
    options = ["--labels", LABELS, "--index", index_folder, "--out", tmp_path, "--as-published"]
    assert "The best scores are: " in refusal(main, *options)
    assert not any(tmp_path.iterdir())
    notes = run(main, *options, "--threshold", 0.35, "--iterations", 2).stderr
    counts = [
        int(line.split()[-4].replace(",", "")) for line in notes.splitlines() if "so far" in line
    ]
    assert 0 < counts[0] < counts[1]
    assert accuracy(load(tmp_path), *example_texts) > 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--quick", "--as-published"], "Choose one"),
        (["--threshold", "0.5"], "needs --method published"),
        (["--method", "vocabulary"], "uses none"),
        (["--template", "No gap"], "needs {}"),
        (["--encoder", "other"], "reembed"),
    ],
)
def test_options_that_cannot_work_are_refused(index_folder, tmp_path, options, message):
    common = ["--labels", LABELS, "--index", index_folder, "--out", tmp_path / "model"]
    assert message in refusal(main, *common, *options)


def test_no_index_is_needed_but_a_named_one_must_exist(tmp_path, monkeypatch, example_texts):
    monkeypatch.chdir(tmp_path)
    options = ["--labels", LABELS, "--encoder", SMALL_ENCODER]
    assert "no index at" in refusal(main, *options, "--index", "mistyped")
    assert "Trained with no index" in run(main, *options).stderr
    assert accuracy(load(), *example_texts) > 0.75
