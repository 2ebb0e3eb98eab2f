import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import BANK, COMET, GERMAN, csv_rows, json_rows, refusal, run
from wcs_retrieval.cli import classify


@pytest.fixture
def decide(model_folder):
    def rows(lines, *options):
        arguments = ["-", "--model", model_folder, "--json", *options]
        return json_rows(run(classify.main, *arguments, input="\n".join(lines)).stdout)

    return rows


def test_every_row_is_kept_and_no_column_overwritten(model_folder, tmp_path):
    (tmp_path / "in.csv").write_text(f"id,text,Label\n007,{COMET},x\n008,,y\n009,{BANK},z\n")
    rows = csv_rows(run(classify.main, tmp_path / "in.csv", "--model", model_folder).stdout)
    assert [(row["id"], row["Label"], row["predicted_label"]) for row in rows] == [
        ("007", "x", "Space"),
        ("008", "y", ""),
        ("009", "z", "Finance"),
    ]


def test_parquet_types_survive(model_folder, tmp_path):
    table = pa.table(
        {
            "text": [None, COMET],
            "day": [datetime.date(2020, 1, 2), None],
            "moment": pa.array([1, 1_600_000_000_123_456_789], pa.timestamp("ns", "UTC")),
            "small": pa.array([1, None], pa.int8()),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    for name in ("out.parquet", "out.jsonl"):
        run(classify.main, tmp_path / "in.parquet", "--model", model_folder, "-o", tmp_path / name)
    written = pq.read_table(tmp_path / "out.parquet")
    assert written.select(table.column_names) == table
    assert written["label"].to_pylist() == [None, "Space"]
    assert json_rows((tmp_path / "out.jsonl").read_text())[0]["day"] == "2020-01-02"


def test_output_never_replaces_the_input_or_appears_in_part(model_folder, tmp_path):
    source, link, old = (tmp_path / name for name in ("in.csv", "link.csv", "old.csv"))
    source.write_text(f'text\n"{GERMAN}"\n')
    link.symlink_to(source)
    old.write_text("earlier")
    assert "the input" in refusal(classify.main, source, "--model", model_folder, "-o", link)
    assert "'de'" in refusal(classify.main, source, "--model", model_folder, "-o", old)
    assert old.read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 3


def test_another_language_is_refused_unless_allowed(model_folder, decide):
    assert "multilingual" in refusal(classify.main, "-", "--model", model_folder, input=GERMAN)
    assert decide([GERMAN], "--any-language")[0]["label"]
    assert decide(["Esophagogastroduodenoscopy in hepatosplenomegaly"])[0]["label"]
    assert decide(["Dendrobium kingianum is a species of orchid in the genus Dendrobium."])


def test_runners_up_none_several_labels_and_reasons(decide):
    row = decide([COMET], "--top-k", 2, "--explain")[0]
    assert list(row) == ["text", "label", "score", "label_2", "score_2", "categories"]
    assert row["score"] > row["score_2"] > 0
    assert any("Solar System" in name or "stronom" in name for name in row["categories"])
    unrelated = "She hemmed the curtains on Tuesday"
    assert [row["label"] for row in decide([COMET, unrelated], "--allow-none")] == ["Space", None]
    one, both = decide([COMET, "An article on sports and health"], "--multi-label")
    assert (one["label"], sorted(both["label"])) == (["Space"], ["Health", "Sports"])
