import numpy as np

from helpers import FLOAT32, refusal, run
from wcs_retrieval.cli import pretrain
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder
from wcs_retrieval.training import pretrain as pretraining


def test_pretraining_resumes_to_the_same_encoder(index_folder, encoder, tmp_path, monkeypatch):
    options = ["--index", index_folder, "--steps", 4, "--batch-size", 8, "--precision", "float32"]
    assert "after" in run(pretrain.main, *options, "--out", tmp_path / "whole").stdout

    monkeypatch.setattr("wcs_retrieval.training.loop.CHECKPOINT_SECONDS", 0)
    loss, steps = pretraining.pair_loss, []

    def interrupted_once(*arguments):
        steps.append(None)
        if len(steps) == 3:
            raise OSError("Power cut")
        return loss(*arguments)

    monkeypatch.setattr(pretraining, "pair_loss", interrupted_once)
    refusal(pretrain.main, *options, "--out", tmp_path / "resumed")
    assert "after step 2" in run(pretrain.main, *options, "--out", tmp_path / "resumed").stderr
    whole, resumed = (
        TorchEncoder(str(tmp_path / n), FLOAT32).embed(["Tea"]) for n in ("whole", "resumed")
    )
    assert (whole == resumed).all()
    assert np.abs(whole - encoder.embed(["Tea"])).max() > 1e-4
    assert not list(tmp_path.glob("*unfinished*"))
