import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wcs_retrieval.model.scorers.linear import Clusters, Kinds, Names
from wcs_retrieval.model.scorers.mentions import Mentions
from wcs_retrieval.model.scorers.topics import Topics
from wcs_retrieval.model.scoring import score
from wcs_schemas.manifests import Calibration

AXES = np.eye(3)


def test_a_model_needs_no_torch_and_nothing_from_the_layers_above():
    code = "import sys, wcs_retrieval.model; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    above = [f"wcs_retrieval.{name}" for name in ("training", "reports", "evaluation", "index")]
    assert not {"torch", *above} & {*loaded}


def test_cosines_are_averaged_and_bonuses_and_logits_added():
    scorers = [
        Names(AXES),
        Kinds(AXES[::-1], weight=3),
        Mentions(["tea", "jam", "ham"], 99, weight=0.5),
        Clusters(AXES, weight=2),
    ]
    scores = score(scorers, Calibration(scale=10), np.array([0, 1, 1]), AXES[:1], ["jam"])
    assert scores.closeness.tolist() == [[0.25, 0.75]]
    assert scores.logits.tolist() == [[4.5, 7.5]]
    assert scores.shares["kinds"].tolist() == [[0, 7.5]]


@given(seed=st.integers(0, 999), keep=st.floats(0, 1))
def test_ranking_some_labels_anew_never_moves_the_others(seed, keep):
    random = np.random.default_rng(seed)
    vectors, own = random.normal(size=(2, 9, 3))
    scores = score([Names(AXES)], Calibration(scale=10), np.arange(3), vectors, [])
    before, among = scores.logits, random.random((9, 3)) < 0.5
    scores.reorder("judge", among, keep, own)
    np.testing.assert_allclose(scores.logits[~among], before[~among])
    np.testing.assert_allclose(scores.logits.max(1), before.max(1))


def test_a_mention_counts_by_how_much_of_a_name_it_spells_out():
    mentions = Mentions(["Lost parcels", "C++", "Delivery"], characters=40)
    texts = ["My PARCEL is lost", "A parcel in c++", "C deliveries", "x " * 20 + "delivery"]
    expected = [[1, 0, 0], [0.25, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert mentions.scores(AXES, texts).tolist() == expected


def test_only_the_nearest_topics_speak_and_the_nearer_speak_louder():
    topics = Topics(AXES, np.array([[1.0], [0], [100]]), neighbours=2, temperature=0.2)
    found = topics.scores(np.array([[0.8, 0.6, 0]]), [])
    assert found.item() == pytest.approx(np.e / (np.e + 1))
