from wcs_retrieval.retrieval.matches import PageMatch
from wcs_retrieval.retrieval.pairs import Pairs


def test_no_pair_is_both_positive_and_negative():
    def pages(*categories):
        return [PageMatch("", "", 0, names.split()) for names in categories]

    pairs = Pairs().add([pages("Shared Tied", "Shared Own"), pages("Shared Tied")])
    assert pairs.positives() == {"Shared": 0, "Own": 0}
    assert [tuple(row.values()) for row in pairs.table(["a", "b"]).rows()] == [
        ("Shared", "a", 1),
        ("Shared", "b", 0),
        ("Own", "a", 1),
        ("Own", "b", 0),
    ]
