import subprocess
import sys

import numpy as np
import pytest

from wcs_retrieval.model.scorers.linear import Clusters, Kinds, Names
from wcs_retrieval.model.scorers.mentions import Mentions
from wcs_retrieval.model.scorers.topics import Topics
from wcs_retrieval.model.scoring import score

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
    closeness, logits = score(scorers, 10, np.array([0, 1, 1]), AXES[:1], ["jam"])
    assert closeness.tolist() == [[0.25, 0.75]]
    assert logits.tolist() == [[4.5, 7.5]]


def test_a_mention_counts_by_how_much_of_a_name_it_spells_out():
    mentions = Mentions(["Lost parcels", "C++", "Delivery"], characters=40)
    texts = ["My PARCEL is lost", "A parcel in c++", "C deliveries", "x " * 20 + "delivery"]
    expected = [[1, 0, 0], [0.25, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert mentions.scores(AXES, texts).tolist() == expected


def test_only_the_nearest_topics_speak_and_the_nearer_speak_louder():
    topics = Topics(AXES, np.array([[1.0], [0], [100]]), neighbours=2, temperature=0.2)
    found = topics.scores(np.array([[0.8, 0.6, 0]]), [])
    assert found.item() == pytest.approx(np.e / (np.e + 1))
