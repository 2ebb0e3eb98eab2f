import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import FLOAT32, refusal, run
from training.drafts import draft_of
from wcs_retrieval import WcsError, load
from wcs_retrieval.cli.train import main
from wcs_retrieval.training.loop import Schedule
from wcs_retrieval.training.steps.vocabulary import classifier as bert
from wcs_retrieval.training.steps.vocabulary.pseudo_labels import PseudoLabel, rank_weight
from wcs_retrieval.training.steps.vocabulary.translation import back_translate
from wcs_retrieval.training.steps.vocabulary.words import BuildVocabularies

TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
SPORT = itertools.product(
    ["He plays", "They watched", "She coached the"],
    ["football", "Football", "rugby", "basketball"],
    ["team at school.", "match in the league.", "for the national club."],
)
FOOD = itertools.product(
    ["We ate", "Serve the", "Cook the fresh"],
    ["cheese", "bread", "ice cream", "chicken"],
    ["with sauce.", "and milk for dinner.", "with sugar and butter."],
)
PSEUDO_LABEL = PseudoLabel(masked_model=TINY_BERT)
TEXTS = [" ".join(parts) for parts in (*SPORT, *FOOD)]


def test_weights_fall_in_eleven_groups_of_ten():
    weights = [rank_weight(rank) for rank in range(110)]
    assert weights == pytest.approx(np.repeat(np.linspace(1.5, 0.5, 11), 10))
    scores = np.array([[25, 3], [26, 30], [0, 0]], float)
    assert PSEUDO_LABEL.above_threshold(scores).tolist() == [-1, 1, -1]


def test_each_label_keeps_its_clearest_texts():
    # The first vocabulary holds common words, so it scores higher on every text.
    sums = np.column_stack([np.linspace(600, 400, 800), np.linspace(0, 200, 800)])
    assert PSEUDO_LABEL.choose(sums).tolist() == [0] * 120 + [-1] * 560 + [1] * 120


def test_a_label_that_never_occurs_is_named():
    with pytest.raises(WcsError, match="`Foot = synonym`"):
        BuildVocabularies(masked_model=TINY_BERT).run(draft_of(["Cheese", "Foot"], texts=TEXTS))


@given(st.integers(0, 900))
def test_passages_are_even_and_keep_every_word_that_is_read(count):
    text = [str(number) for number in range(count)]
    cut = [passage.split() for passage in PSEUDO_LABEL.passages(" ".join(text))]
    assert list(itertools.chain(*cut)) == text[:720]
    assert max(map(len, cut)) <= min(90, min(map(len, cut)) + 1)


def test_resampling_balances_the_labels():
    examples = [(str(n), 0) for n in range(50)] + [("rare", 1)]
    sample = bert.resample(examples, 20, seed=0)
    assert sample.count(("rare", 1)) == 10
    assert len(set(sample)) == 11


def test_translation_keeps_order_and_meaning():
    texts = ["The house is small.", "My brother plays football in the garden every day."]
    first, second = back_translate(texts, ["google/flan-t5-small"], FLOAT32)
    assert "small" in first
    assert "football" in second or "soccer" in second


def test_the_whole_method_resumes_and_classifies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quicker = bert.TrainBert(examples=(480, 4000), schedule=Schedule(learning_rate=3e-4))
    monkeypatch.setattr(bert, "TrainBert", lambda: quicker)
    (tmp_path / "labels.txt").write_text("Sport = football\nFood = cheese\nFood = ice cream")
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    options = ["--labels", "labels.txt", "--texts", "texts.txt", "--method", "vocabulary"]
    options += [
        "--masked-model",
        TINY_BERT,
        "--classifier-model",
        TINY_BERT,
        "--translator",
        "none",
    ]
    with monkeypatch.context() as patch:
        patch.setattr(bert, "fit", lambda *_: (tmp_path / "lost").read_text())
        refusal(main, *options)

    result = run(main, *options)
    assert "Reusing the pseudo-labels" in result.stderr
    assert not list(tmp_path.glob("*unfinished*"))
    classifier = load()
    sport, food = (label.vocabulary for label in classifier.manifest.labels)
    assert "soccer" in sport
    assert "soccer" in result.stdout
    assert not {*sport} & {*food, "the"}
    assert len(sport) <= 110
    assert classifier.predict(["She plays hockey.", "We ate some rice."]) == ["Sport", "Food"]
