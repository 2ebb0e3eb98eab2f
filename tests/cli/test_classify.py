import datetime
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from helpers import BANK, COMET, GERMAN, csv_rows, json_rows, refusal, run
from wcs_retrieval.cli import classify
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder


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
        },
        metadata={"source": "survey"},
    )
    pq.write_table(table, tmp_path / "in.parquet")
    for name in ("out.parquet", "out.jsonl"):
        run(classify.main, tmp_path / "in.parquet", "--model", model_folder, "-o", tmp_path / name)
    written = pq.read_table(tmp_path / "out.parquet")
    assert written.select(table.column_names) == table
    assert written.schema.metadata == {b"source": b"survey"}
    assert written["label"].to_pylist() == [None, "Space"]
    assert json_rows((tmp_path / "out.jsonl").read_text())[0]["day"] == "2020-01-02"


def test_output_never_replaces_the_input_or_appears_in_part(model_folder, tmp_path):
    source, link, old = (tmp_path / name for name in ("in.csv", "link.csv", "old.csv"))
    source.write_text(f'id,text\n1,{BANK}\n2,"open\n')
    link.symlink_to(source)
    old.write_text("earlier")
    assert "the input" in refusal(classify.main, source, "--model", model_folder, "-o", link)
    assert "line 3" in refusal(classify.main, source, "--model", model_folder, "-o", old)
    assert old.read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_row_in_another_language_gets_no_label_and_is_counted(model_folder, decide):
    lines = [BANK] * 300 + [GERMAN, "日本銀行は金利を引き上げた", COMET]
    result = run(classify.main, "-", "--model", model_folder, input="\n".join(lines))
    assert [row["label"] for row in csv_rows(result.stdout)[299:]] == ["Finance", "", "", "Space"]
    assert re.search(
        r"Finance +300 +99.0%.*unreadable language\) +2 .*multilingual", result.stderr, re.S
    )
    assert decide([GERMAN], "--any-language")[0]["label"]
    assert decide(["Esophagogastroduodenoscopy in hepatosplenomegaly"])[0]["label"]
    assert decide(["Dendrobium kingianum is a species of orchid in the genus Dendrobium."])


def test_runners_up_none_several_labels_and_reasons(decide):
    row = decide([COMET], "--top-k", 2, "--explain")[0]
    assert list(row) == ["text", "label", "score", "label_2", "score_2", "categories", "reasons"]
    assert row["score"] > row["score_2"] > 0
    assert any("Solar System" in name or "stronom" in name for name in row["categories"])
    assert {reason.rpartition(" ")[0] for reason in row["reasons"]} >= {
        "label names",
        "Wikipedia topics",
    }
    rows = decide([COMET, "xq zzkv qwjh", "?!"], "--allow-none")
    assert [row["label"] for row in rows] == ["Space", None, None]
    rows = decide([COMET, "See you on Tuesday"], "--min-score", 0.8)
    assert [row["label"] for row in rows] == ["Space", None]
    one, both = decide([COMET, "An article on sports and health"], "--multi-label")
    assert (one["label"], sorted(both["label"])) == (["Space"], ["Health", "Sports"])


def test_two_models_label_one_workbook(model_folder, tmp_path):
    (tmp_path / "0.csv").write_text(f"text,phone\n{COMET},+44 20 7946 0000\n")
    steps = [("0.csv", "topic", "1.xlsx"), ("1.xlsx", "team", "2.xlsx"), ("2.xlsx", "x", "3.csv")]
    for source, column, target in steps:
        options = ["--model", model_folder, "--column", column]
        run(classify.main, tmp_path / source, *options, "-o", tmp_path / target)
    rows, summary = (list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "2.xlsx"))
    assert rows[0] == ("text", "phone", "topic", "topic_score", "team", "team_score")
    assert summary[1] == ("Space", 1, "100.0%")
    assert csv_rows((tmp_path / "3.csv").read_text())[0]["phone"] == "+44 20 7946 0000"
    assert "'x' already" in refusal(classify.main, tmp_path / "3.csv", *options)


@pytest.mark.parametrize(("first", "embedded"), [("Bank rates", 1100 - 512), (COMET, 1100)])
def test_a_stopped_run_carries_on_and_cleans_up(
    model_folder, tmp_path, monkeypatch, first, embedded
):
    source, counts, embed = tmp_path / "in.txt", [], TorchEncoder.embed
    source.write_text("Bank rates\n" * 1100)
    arguments = [source, "--model", model_folder, "--device", "cpu", "-o", tmp_path / "out.csv"]

    def stopping(encoder, texts, *rest):
        counts.append(len(texts))
        if len(counts) == 2:
            raise KeyboardInterrupt
        return embed(encoder, texts, *rest)

    monkeypatch.setattr(TorchEncoder, "embed", stopping)
    assert CliRunner().invoke(classify.main, list(map(str, arguments))).exit_code == 1
    source.write_text(f"{first}\n" + "Bank rates\n" * 1099)
    run(classify.main, *arguments)
    assert sum(counts[2:]) == embedded
    labels = [row["label"] for row in csv_rows((tmp_path / "out.csv").read_text())]
    assert labels == ["Space" if first == COMET else "Finance", *["Finance"] * 1099]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.csv"]
