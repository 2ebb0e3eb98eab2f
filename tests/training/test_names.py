import numpy as np

from helpers import SMALL_ENCODER
from training.drafts import chance_of_the_truth, with_and_without
from wcs_retrieval.training.steps.clusters import ClusterTexts
from wcs_retrieval.training.steps.names import AddTone, ScoreMentions
from wcs_retrieval.training.steps.wording import Reword


def reviews(*words):
    things = ("soup", "room", "waiter", "hotel", "breakfast", "pool")
    return [f"Our {thing} was {word} that night." for word in words for thing in things]


UNLABELLED = reviews("awful", "lovely", "dreadful", "wonderful", "disgusting", "excellent")
TONES = {"negative": reviews("horrible"), "positive": reviews("delightful")}


def chances(step, examples, **options):
    both = with_and_without(step, list(examples), encoder=SMALL_ENCODER, **options)
    return [chance_of_the_truth(one, examples) for one in both]


def test_a_mention_tells_synonyms_apart():
    whole, shorter = chances(
        ScoreMentions, {"Invoice": ["Fix my invoice"], "Bill": ["Fix my bill"]}
    )
    assert 1 - whole < (1 - shorter) / 5


def test_a_template_for_tone_helps_with_opinions():
    whole, shorter = chances(AddTone, TONES)
    assert whole > shorter + 0.005


def test_texts_choose_the_wording_that_separates_them(encoder):
    both = with_and_without(Reword, list(TONES), texts=UNLABELLED, encoder=SMALL_ENCODER)
    reworded, plain = (one.scorers[0].directions for one in both)
    bad, good = (encoder.embed(texts).mean(0) for texts in TONES.values())
    after, before = ((good - bad) @ (terms[1] - terms[0]) for terms in (reworded, plain))
    assert after > 1.1 * before > 0
    np.testing.assert_allclose(reworded.mean(0), plain.mean(0), atol=1e-6)


def test_a_description_is_never_reworded():
    labels = ['negative = "I hated it"', "positive"]
    whole, shorter = with_and_without(Reword, labels, texts=UNLABELLED, encoder=SMALL_ENCODER)
    assert (whole.scorers[0].directions == shorter.scorers[0].directions).all()


def test_clustering_the_texts_helps_with_unseen_ones():
    whole, shorter = chances(ClusterTexts, TONES, texts=UNLABELLED)
    assert whole > shorter + 0.02
