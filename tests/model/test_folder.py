import shutil

import pytest

from helpers import SMALL_ENCODER
from wcs_retrieval import WcsError, load, train
from wcs_retrieval.encoders.folder import locate


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "model")


@pytest.mark.parametrize(
    "name", ["tokenizer.json", "1_Pooling/config.json", "model.safetensors", "head.safetensors"]
)
def test_a_damaged_or_missing_file_is_named(folder, name):
    with (folder / name).open("rb+") as file:
        file.seek(-3, 2)
        file.write(b"abc")
    with pytest.raises(WcsError, match=f"damaged or changed {name}"):
        load(folder)
    (folder / name).unlink()
    with pytest.raises(WcsError, match=f"lacks its {name}"):
        load(folder)


def test_a_file_that_would_change_the_encoder_is_refused(folder):
    (folder / "adapter_config.json").write_text("{}")
    with pytest.raises(WcsError, match="unknown file, adapter_config"):
        load(folder)


def test_notes_and_windows_line_endings_do_no_harm(folder):
    (folder / "README.md").write_text("Ours")
    (folder / "notes.txt").write_text("Ours")
    for path in folder.glob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert load(folder).predict(["A comet"]) == ["Space"]


def test_a_model_holds_no_path_of_this_machine(tmp_path):
    encoder = shutil.copytree(locate(SMALL_ENCODER), tmp_path / "my-encoder")
    train(["Tea", "Golf"], encoder=str(encoder), out=tmp_path / "model")
    files = (path for path in (tmp_path / "model").rglob("*") if path.is_file())
    assert [path for path in files if str(tmp_path).encode() in path.read_bytes()] == []
