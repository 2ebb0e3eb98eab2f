import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wcs_retrieval.base.arrays import unit_length
from wcs_retrieval.model.scoring import Scores
from wcs_retrieval.review.choosing import most_instructive, unsettled_likeness

UNSURE, SURE = [0.5, 0.5], [1.0, 0.0]


def texts_about(subjects):
    """Texts with the same subject are the same, and the others have nothing in common."""
    vectors = np.eye(8, dtype=np.float32)[subjects]
    return Scores(["abcdefgh"[n] for n in subjects], vectors, vectors, vectors[:, 0], {})


def chosen(subjects, chances, wanted, answered=()):
    likeness = unsettled_likeness(*map(texts_about, (subjects, [*answered], [*range(8)])))
    everyone = np.ones(len(subjects), bool)
    rows = most_instructive(likeness, np.array(chances), np.zeros(2), everyone, wanted)
    return [subjects[row] for row in rows]


def test_a_larger_group_comes_first_and_none_is_asked_about_twice():
    assert chosen([0, 1, 1, 2, 2, 2], [UNSURE] * 6, 3) == [2, 1, 0]


def test_a_group_that_is_answered_or_clear_is_passed_over():
    assert chosen([0, 1, 1, 2, 2, 2], [UNSURE] * 6, 1, answered=[2]) == [1]
    assert chosen([0, 1, 1, 2, 2, 2], [UNSURE] * 3 + [SURE] * 3, 1) == [1]


@given(st.integers(0, 2**32 - 1))
def test_choosing_several_at_once_is_choosing_each_after_the_last(seed):
    chance = np.random.default_rng(seed)
    vectors = unit_length(chance.normal(size=(9, 5)))
    pool = Scores(list("abcdefghi"), vectors, vectors, vectors[:, 0], {})
    lead = chance.uniform(0.5, 1, 9)
    chances, counts, rows = np.c_[lead, 1 - lead], np.zeros(2), []

    def pick(answered, wanted):
        likeness = unsettled_likeness(pool, pool.rows(answered), pool)
        return most_instructive(likeness, chances, counts, ~np.isin(range(9), answered), wanted)

    for _ in range(4):
        rows += pick(rows, 1)
    assert pick([], 4) == rows
