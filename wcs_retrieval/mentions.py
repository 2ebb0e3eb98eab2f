"""How much of each label's name a text spells out, which settles what meaning alone cannot."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from wcs_retrieval.arrays import Floats

_WORD = re.compile(r"[^\W_]+[+#]*")
_ENDING = re.compile(r"(?<=\w\w\w)(?:ies|es|s|ed|ing|y|e)$")
# Further on, a long text mentions many things in passing.
_CHARACTERS = 700


class Mentions:
    def __init__(self, names: Sequence[str]) -> None:
        stems = [sorted(_stems(name)) for name in names]
        users = Counter(stem for name in stems for stem in name)
        self._count = len(names)
        self._shares: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for column, name in enumerate(stems):
            # A word that many labels share says little about any of them.
            total = sum(users[stem] ** -0.5 for stem in name)
            for stem in name:
                self._shares[stem][column] = users[stem] ** -0.5 / total

    def __call__(self, texts: Sequence[str]) -> Floats:
        """From 0 to 1, for each text and name."""
        shares = np.zeros((len(texts), self._count), np.float32)
        for row, text in enumerate(texts):
            for stem in sorted(self._shares.keys() & _stems(text[:_CHARACTERS])):
                shares[row, list(self._shares[stem])] += list(self._shares[stem].values())
        # Part of a name counts for much less than the whole.
        return shares**2


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in _WORD.findall(text.casefold())}
