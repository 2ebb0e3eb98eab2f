import numpy as np
import pytest
from sklearn.metrics import recall_score

from helpers import SMALL_ENCODER
from training.drafts import chance_of_the_truth, with_and_without
from wcs_retrieval import train
from wcs_retrieval.training.steps.clusters import ClusterTexts
from wcs_retrieval.training.steps.names import ScoreMentions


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


def test_clustering_the_texts_helps_with_unseen_ones():
    whole, shorter = chances(ClusterTexts, TONES, texts=UNLABELLED)
    assert whole > shorter + 0.02


@pytest.mark.parametrize("rest", ["Other", "None of these", "misc"])
def test_other_takes_the_texts_that_fit_no_label(rest, example_texts):
    texts, truth = example_texts
    found = train(["Space", rest, "Finance"], encoder=SMALL_ENCODER, judge="none").predict(texts)
    wanted = [label if label in ("Space", "Finance") else rest for label in truth]
    assert recall_score(wanted, found, average=None).min() >= 0.7


@pytest.mark.parametrize("labels", [["Health"], ["Not health", "Health"]])
def test_one_label_is_a_yes_or_no_question(labels, example_texts):
    texts, truth = example_texts
    found = train(labels, encoder=SMALL_ENCODER, judge="none").predict(texts)
    assert {label.lower() for label in found} == {"health", "not health"}
    assert (
        recall_score(np.equal(truth, "Health"), np.equal(found, "Health"), average=None).min()
        >= 0.7
    )
