"""Labels that name kinds of thing, where the question is what a text's subject is.

A page about a pianist is near the topic of music, but its subject is a person. Wikipedia
says so in plural category names: the head noun of "Pianists from Oslo" is "pianists". So
we learn to predict a page's head nouns from its vector, and match the labels to those.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from wcs_retrieval.arrays import Floats, unit_length
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.head import Head
from wcs_retrieval.labels import Labels

_NOUNS = 600
_MIN_PAGES = 2000
_MIN_SHARE_OF_LABELS = 0.6
_RIDGE = 0.5
_WEIGHT = 0.85
_SHARPER = 1.5
_QUALIFIER = re.compile(
    r" (?:\(|(?:of|in|from|by|at|for|on|to|with|about|who|that|and|set|born|built|[a-z]+ed) ).*"
)


@dataclass(frozen=True)
class Kinds:
    """Each term's score, as a linear function of a page's vector."""

    weights: Floats
    bias: Floats

    def blend(self, head: Head) -> Head:
        rest = 1 - _WEIGHT
        return replace(
            head,
            settings=head.settings.model_copy(update={"scale": _SHARPER * head.settings.scale}),
            weights=rest * head.weights + _WEIGHT * self.weights,
            bias=rest * head.bias + _WEIGHT * self.bias,
            topic_scores=rest * head.topic_scores,
        )


@lru_cache(1 << 17)
def head_noun(name: str) -> str:
    return _QUALIFIER.sub("", name).rpartition(" ")[2].lower()


def plural(name: str) -> str:
    """`mode of travel` becomes `modes of travel`."""
    start = _QUALIFIER.sub("", name)
    ending = "es" if start.endswith(("s", "x", "ch", "sh")) else "s"
    return (re.sub(r"(?<=[^aeiou])y$", "ie", start) + ending + name[len(start) :]).lower()


def are_kinds(labels: Labels, categories: Sequence[Sequence[str]]) -> bool:
    """Whether most labels are singulars whose plurals head more categories than they do."""
    counts = _count_nouns(categories)
    common = dict(counts.most_common(_NOUNS))
    votes = [
        common.get(head_noun(plural(term.name)), 0) > counts[head_noun(term.name)]
        for term in labels.terms
    ]
    return len(categories) >= _MIN_PAGES and bool(np.mean(votes) >= _MIN_SHARE_OF_LABELS)


def learn_kinds(
    encoder: Encoder,
    labels: Labels,
    pages: Floats,
    categories: Sequence[Sequence[str]],
    spread: float,
) -> Kinds:
    nouns = [noun for noun, _ in _count_nouns(categories).most_common(_NOUNS)]
    noun_vectors = encoder.embed(nouns, "query")
    centre = noun_vectors.mean(0)
    by_noun = dict(zip(nouns, unit_length(noun_vectors - centre), strict=True))
    found = [sorted(by_noun.keys() & map(head_noun, names)) for names in categories]
    targets = unit_length(np.array([sum(map(by_noun.__getitem__, own)) for own in found if own]))
    pages = pages[[bool(own) for own in found]]
    mean = pages.mean(0)
    pages -= mean
    scatter = pages.T @ pages
    scatter += _RIDGE * scatter.diagonal().mean() * np.eye(len(mean), dtype=np.float32)

    names = [term.name for term in labels.terms]
    asked = unit_length(
        encoder.embed(names, "query") + encoder.embed([*map(plural, names)], "query")
    )
    weights = np.linalg.solve(scatter, pages.T @ (targets @ (asked - centre).T)).T
    # Scaled and shifted to look like cosines, as the head's other scores do.
    weights = unit_length(weights) * spread**0.5
    return Kinds(weights, 1 - spread - weights @ mean)


def _count_nouns(categories: Sequence[Sequence[str]]) -> Counter[str]:
    nouns = (noun for names in categories for noun in dict.fromkeys(map(head_noun, names)))
    return Counter(noun for noun in nouns if noun.isalpha())
