import pytest

from helpers import FLOAT32, LABELS, SMALL_ENCODER, accuracy
from training.drafts import with_and_without
from wcs_retrieval import train
from wcs_retrieval.training.steps.topics import ScoreTopics, TrustIndex

# Model-written, and none has its label's name or a word close to it.
OBLIQUE = {
    "Sports": "He was offside when he scored|She served three aces|The referee showed a red card|"
    "A birdie on the last hole|Knocked out in round two|They won on penalties",
    "Food & Cooking": "Whisk the yolks until pale|Knead it and let it rise|The crust was burnt|"
    "Too much salt in the broth|Simmer for ten minutes|Grate the rind finely",
    "Health": "My ankle is swollen|She needs a booster shot|His fever broke overnight|"
    "Take two tablets daily|The rash has spread|I cannot sleep at night",
    "Finance": "The yield curve inverted|My mortgage went up|He shorted the shares|"
    "The lender refused us|Prices rose again in May|They paid a dividend",
    "Computing": "The kernel panicked|It will not compile|The router drops packets|"
    "Clear your cache|The query is slow|A null pointer again",
    "Space": "The booster landed upright|It passed the rings in 2004|They docked at dawn|"
    "The eclipse lasts two minutes|A red giant collapsed|The rover drilled a rock",
}
TEXTS = [text for texts in OBLIQUE.values() for text in texts.split("|")]
TRUTH = [label for label, texts in OBLIQUE.items() for _ in texts.split("|")]


def test_an_index_makes_the_default_more_accurate(large_index):
    indexed = train(LABELS, large_index, hardware=FLOAT32)
    alone = train(LABELS, encoder=SMALL_ENCODER, hardware=FLOAT32)
    assert accuracy(indexed, TEXTS, TRUTH) > accuracy(alone, TEXTS, TRUTH) + 0.1


@pytest.mark.parametrize("step", [TrustIndex, ScoreTopics])
def test_topics_settle_texts_that_never_name_their_label(large_index, step):
    whole, shorter = with_and_without(step, LABELS, large_index)
    assert accuracy(whole, TEXTS, TRUTH) > accuracy(shorter, TEXTS, TRUTH) + 0.1


@pytest.mark.parametrize(
    "labels", [["Late delivery", "Delayed shipment", "Lost parcel"], ["Tennis", "Golf", "Cricket"]]
)
def test_labels_that_wikipedia_would_blur_do_without_it(large_index, labels):
    indexed = train(labels, large_index, hardware=FLOAT32)
    alone = train(labels, encoder=SMALL_ENCODER, hardware=FLOAT32)
    assert b"Wikipedia" not in b"".join(indexed.documents.values())
    assert indexed.predict_proba(TEXTS) == pytest.approx(alone.predict_proba(TEXTS), abs=1e-4)


def test_a_fine_tuned_model_keeps_its_own_texts_and_refuses_others(large_index, example_texts):
    classifier = train(LABELS, large_index, hardware=FLOAT32)
    assert classifier.manifest.losses
    assert classifier.predict(example_texts[0], allow_none=True).count(None) <= 0.15 * len(
        example_texts[0]
    )
    assert classifier.predict(["He was elected mayor twice"], allow_none=True) == [None]
