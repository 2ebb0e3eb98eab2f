"""What the user's examples say of a text, by its vector and by its words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
import xxhash

from wcs_retrieval.base.arrays import Floats, Ints
from wcs_retrieval.base.excerpts import excerpt
from wcs_retrieval.encoders import Judge
from wcs_retrieval.model.scorers.verdicts import Verdicts
from wcs_retrieval.model.scoring import Reviser, Scores
from wcs_retrieval.settings import KEPT_CHARACTERS
from wcs_retrieval.tables.texts import as_text
from wcs_retrieval.tables.values import unguarded

_CHARACTERS = 1500
_WORD = re.compile(r"\w+|[^\w\s]")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, eq=False)
class Examples(Reviser):
    kind = "examples"
    labels: Ints  # those that it ranks again; the others are left as they are
    directions: Floats  # a row for every label, and there may be more than the other scorers know
    bias: Floats
    phrases: Ints  # sorted hashes
    phrase_scores: Floats  # a row for each phrase and a column for each label
    known: Ints  # hashes of the examples, which can no longer test the model
    tuned: Ints  # those of them that the encoder itself has learned
    keep: float = 1  # the weight of the earlier scorers,
    keep_judge: float = 1  # and of the judge among them
    fits_above: float | None = None  # a text that scores this much for some label fits it

    def revise(self, scores: Scores, judge: Judge | None) -> None:
        self.apply(scores, self.own(scores.vectors, list(map(phrases_of, scores.texts))))

    def own(self, vectors: Floats, phrases: Sequence[Ints]) -> Floats:
        own: Floats = vectors @ self.directions.T + self.bias
        for row, hashes in enumerate(phrases):
            places = np.searchsorted(self.phrases[:-1], hashes)
            found = places[self.phrases[places] == hashes]
            own[row] += self.phrase_scores[found].sum(0) / max(1, len(hashes)) ** 0.5
        return own

    def apply(self, scores: Scores, own: Floats) -> None:
        scores.widen(len(self.directions))
        among = np.zeros(own.shape, bool)
        among[:, self.labels] = True
        keeps = {Verdicts.kind: self.keep_judge}
        scores.reorder(self.kind, among, self.keep, self.weight * own, keeps)
        if self.fits_above is not None:
            scores.spare_fit = np.maximum(scores.spare_fit, own.max(1) - self.fits_above)


class Spread(Examples):
    """The same of the unlabelled texts, once the examples' labels have been spread over them."""

    kind = "spread"


def phrases_of(text: str) -> Ints:
    """Hashes of its words, its pairs of words and its opening, which a vector mostly blurs."""
    return _phrases_of(text[:_CHARACTERS])


@lru_cache(8192)  # A review scores the same few thousand texts after each answer.
def _phrases_of(start: str) -> Ints:
    words = _WORD.findall(_DIGIT.sub("0", start.casefold()))
    phrases = {*words, *map(" ".join, pairwise(["", *words])), " ".join(["", *words[:2]])}
    return np.unique(np.array([crc32(one.encode(errors="ignore")) for one in phrases], np.uint32))


def text_key(text: str) -> str:
    """The same for a text that has been written to a table and read back."""
    return " ".join(unguarded(as_text(excerpt(text, KEPT_CHARACTERS))).split())


def text_hashes(texts: Iterable[str]) -> Ints:
    keys = (text_key(text).encode(errors="ignore") for text in texts)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, keys), np.uint64)
