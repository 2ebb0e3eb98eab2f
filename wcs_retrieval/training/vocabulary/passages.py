"""Cutting texts into passages that BERT reads whole."""

from collections.abc import Sequence
from itertools import pairwise

from wcs_retrieval.settings import MAX_WINDOWS

# About as many as fill the encoder's tokens.
_WORDS = 90
# Reading more than this takes long, and finds more pseudo-labels than training can use.
_WORDS_READ = 1_200_000


def passages(text: str) -> list[str]:
    """Of even length, and as far into the text as classifying reads."""
    words = text.split()[: _WORDS * MAX_WINDOWS]
    count = max(1, -(-len(words) // _WORDS))
    bounds = (len(words) * number // count for number in range(count + 1))
    return [" ".join(words[start:end]) for start, end in pairwise(bounds)]


def first_texts(texts: Sequence[str]) -> list[list[str]]:
    """The passages of each text, up to the budget of words."""
    cut, words = [], 0
    for text in texts:
        if words >= _WORDS_READ:
            break
        cut.append(passages(text))
        words += sum(passage.count(" ") + 1 for passage in cut[-1])
    return cut
