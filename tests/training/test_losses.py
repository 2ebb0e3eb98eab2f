import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import losses

from helpers import SMALL_ENCODER
from training.drafts import draft_of
from wcs_retrieval.training import pretrain
from wcs_retrieval.training.steps.pairs import TuneOnAllPairs

POSITIVES = [("Ball games", 0), ("Comets", 1), ("Bread", 2), ("Olympic medals", 1), ("Tea", 0)]


def pair_loss(encoder, positives, phrases, labels="abc"):
    return TuneOnAllPairs().loss(draft_of(list(labels), encoder=encoder), phrases, positives)


@pytest.fixture(scope="module")
def model():
    return SentenceTransformer(SMALL_ENCODER, device="cpu").eval()


def test_the_contrastive_loss_equals_sentence_transformers(encoder, model):
    names = ["Sport", "Space", "Food"]
    pairs = [(c, name, n == label) for c, label in POSITIVES for n, name in enumerate(names)]
    first, second, targets = zip(*pairs, strict=True)
    features = [model.preprocess(list(side)) for side in (first, second)]
    expected = losses.OnlineContrastiveLoss(model)(features, torch.tensor(targets).long())
    found = pair_loss(encoder, POSITIVES, names)
    assert found.item() == pytest.approx(expected.item(), rel=1e-4)
    assert found.item() > 0


def test_a_labels_names_are_not_each_others_negatives(encoder):
    once = pair_loss(encoder, POSITIVES, ["Sport", "Space", "Food"])
    names, labels = ["Sport", "Sport", "Space", "Food"], ["one & two", "b", "c"]
    assert pair_loss(encoder, POSITIVES, names, labels).item() == once.item()


def test_each_distinct_string_is_encoded_once(encoder, monkeypatch):
    encoded = []
    network = type(encoder.network)
    call = network.__call__
    monkeypatch.setattr(network, "__call__", lambda n, rows: encoded.extend(rows) or call(n, rows))
    pair_loss(encoder, POSITIVES * 3, ["Sport", "Space", "Tea"])
    assert len(encoded) == 7


def test_the_ranking_loss_equals_sentence_transformers(encoder, model):
    pairs = [("Comets", "Bread"), ("Tea", "Drinks"), ("Ball games", "Moons")]
    features = [model.preprocess(list(side)) for side in zip(*pairs, strict=True)]
    expected = losses.MultipleNegativesRankingLoss(model)(features, None)
    assert pretrain.pair_loss(encoder, pairs).item() == pytest.approx(expected.item(), rel=1e-4)


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("ghijk"))), st.integers(1, 4))
def test_batches_use_every_pair_and_no_category_twice(pairs, size):
    batches = list(pretrain.distinct_batches(pairs, size))
    assert sorted(pair for batch in batches for pair in batch) == sorted(pairs)
    for batch in batches:
        assert len({name for pair in batch for name in pair}) == 2 * len(batch) <= 2 * size
