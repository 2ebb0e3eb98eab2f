import datasets
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from helpers import BANK, COMET, GERMAN, SMALL_ENCODER
from wcs_retrieval import Hardware, WcsError, load, open_index, query, train


def test_a_topic_on_page_two_is_found(classifier):
    opening = "Dear all, thank you for coming, and please take your seats now. " * 12
    assert classifier.predict([opening + f"{topic}. " * 25 for topic in (COMET, BANK)]) == [
        "Space",
        "Finance",
    ]


def test_the_end_of_a_long_text_is_read(classifier):
    assert classifier.predict([f"{BANK}. " * 200 + f"{COMET}. " * 2000]) == ["Space"]


def test_one_foreign_text_gets_no_label(classifier, caplog):
    assert classifier.predict([GERMAN, COMET, "Центробанк"]) == [None, "Space", None]
    assert "language of 2 texts" in caplog.text


def test_labels_that_the_encoder_cannot_read_are_refused_unless_they_have_an_alias():
    with pytest.raises(WcsError, match="multilingual"):
        train(["足球", "Tea"], encoder=SMALL_ENCODER)
    classifier = train(["足球 = Football", "Tea"], encoder=SMALL_ENCODER)
    assert classifier.predict(["A late goal won the cup"]) == ["足球"]


@pytest.mark.parametrize(
    "call",
    [
        lambda model, index: model.predict(np.zeros((2, 3))),
        lambda model, index: model.predict([{"text": COMET}]),
        lambda model, index: model.predict([[COMET]]),
        lambda model, index: model.predict([0.1, 0.2]),
        lambda model, index: model.predict(None),
        lambda model, index: model.save(3),
        lambda model, index: train("no-such-file.txt"),
        lambda model, index: train(None),
        lambda model, index: train(["a", "b"], "wcs-index"),
        lambda model, index: train(["a", "b"], index, seed=-1),
        lambda model, index: train(["a", "b"], index, threshold=0.5),
        lambda model, index: train(["a", "b"], index, tempalte="{}"),
        lambda model, index: train(["a", "b"], index, texts=3),
        lambda model, index: train({"a": "b", "c": "d"}, index, template="{}"),
        lambda model, index: train(["a", "b"], index, hardware=Hardware(precision="int3")),
        lambda model, index: query(["a", "b"], index, top=0),
        lambda model, index: load(None),
        lambda model, index: open_index(3),
    ],
)
def test_bad_input_raises_our_own_error(call, classifier, index):
    with pytest.raises(WcsError):
        call(classifier, index)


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
