import datasets
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from helpers import BANK, COMET
from wcs_retrieval import WcsError, train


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
