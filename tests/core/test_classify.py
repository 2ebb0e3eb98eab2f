import datetime
import json

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn import metrics

from wcs_retrieval import WcsError, train
from wcs_retrieval.cli import classify, evaluate
from wcs_retrieval.evaluation import calibration_error

from .helpers import EXAMPLES, csv_rows, json_rows, refusal, run

COMET = "A telescope found a new comet beyond the planets"
BANK = "The central bank raised interest rates"
GERMAN = "Die Zentralbank hat gestern die Zinsen erhöht, weil die Preise weiter steigen."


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


def test_a_topic_on_page_two_is_found(classifier):
    opening = "Dear all, thank you for coming, and please take your seats now. " * 12
    assert classifier.predict([opening + f"{topic}. " * 25 for topic in (COMET, BANK)]) == [
        "Space",
        "Finance",
    ]


def test_a_text_does_not_depend_on_its_batch(classifier, example_texts):
    texts, _ = example_texts
    together = classifier.predict_proba(texts)
    np.testing.assert_allclose(together[3], classifier.predict_proba([texts[3]])[0], atol=1e-4)
    np.testing.assert_allclose(together.sum(1), 1)


def test_pandas_datasets_and_scikit_learn(classifier):
    frame = pd.DataFrame({"text": [COMET, None, BANK]}, index=[9, 4, 7])
    assert classifier.predict(frame["text"]) == ["Space", None, "Finance"]
    data = datasets.Dataset.from_dict({"text": [COMET, BANK]})
    data = data.map(lambda batch: {"label": classifier.predict(batch["text"])}, batched=True)
    assert metrics.accuracy_score(["Space", "Finance"], data["label"]) == 1
    probabilities = classifier.predict_proba([COMET, BANK])
    assert list(classifier.classes_[probabilities.argmax(1)]) == ["Space", "Finance"]
    assert metrics.log_loss(["Space", "Finance"], probabilities, labels=classifier.classes_) < 0.5
    for one in (COMET, frame):
        with pytest.raises(WcsError, match="Pass a list"):
            classifier.predict(one)


def test_a_thousand_labels(index):
    names = ["Comets", "Interest rates", *(f"Part {number}" for number in range(998))]
    assert train(names, index).predict([COMET, BANK]) == names[:2]


def test_evaluation_agrees_with_scikit_learn(model_folder, classifier, example_texts, tmp_path):
    texts, labels = example_texts
    texts, labels = [*texts, f"<script>{COMET}</script>"], [*labels, "Health"]
    frame = pd.DataFrame({"text": texts, "Label": [label.upper() for label in labels]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    options = [tmp_path / "a.csv", "--model", model_folder, "--report", tmp_path / "a.html"]
    result = json.loads(run(evaluate.main, *options, "--json").stdout)
    predicted = classifier.predict(texts)
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert result["macro_f1"] == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    matrix = metrics.confusion_matrix(labels, predicted, labels=classifier.labels)
    assert result["confusion"] == matrix.tolist()
    assert "&lt;script&gt;A telescope" in (tmp_path / "a.html").read_text()
    assert "true \\ predicted" in run(evaluate.main, *options).stdout


def test_lists_of_true_labels_are_scored_as_several(model_folder):
    rows = [{"text": COMET, "label": ["Space", "Health"]}, {"text": BANK, "label": ["Finance"]}]
    options = ["-", "--format", "jsonl", "--model", model_folder, "--json"]
    result = json.loads(run(evaluate.main, *options, input="\n".join(map(json.dumps, rows))).stdout)
    assert (result["accuracy"], result["micro_f1"]) == (0.5, 0.8)


def test_an_unknown_true_label_or_column_is_named(model_folder):
    options = ["-", "--format", "csv", "--model", model_folder]
    assert "'Opera'" in refusal(evaluate.main, *options, input="text,label\nAn aria,Opera")
    assert "--label-column" in refusal(evaluate.main, *options, input="text,x\nAn aria,Opera")
    assert "wcs-train" in refusal(evaluate.main, EXAMPLES / "texts.csv", "--model", EXAMPLES)


def test_a_hugging_face_data_set_is_read_by_its_class_names(model_folder, tmp_path):
    data = datasets.Dataset.from_dict({"title": ["", BANK], "body": [COMET, ""], "topic": [1, 0]})
    data = data.cast_column("topic", datasets.ClassLabel(names=["Finance", "Space"]))
    data.to_parquet(tmp_path / "test.parquet")
    result = run(evaluate.main, f"hf://{tmp_path}", "--model", model_folder, "--json")
    assert json.loads(result.stdout)["accuracy"] == 1


def test_calibration_error_weighs_each_bin_by_its_texts():
    confidences, correct = np.array([1, 1, 1, 0.55]), np.array([1, 1, 0, 1.0])
    assert calibration_error(confidences, correct) == pytest.approx((1 + 0.45) / 4)
