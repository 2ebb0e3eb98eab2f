"""How much of each label's name a text spells out, which settles what meaning alone cannot."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.model.scoring import TermScorer

_WORD = re.compile(r"[^\W_]+[+#]*")
_ENDING = re.compile(r"(?<=\w\w\w)(?:ies|es|s|ed|ing|y|e)$")


@dataclass(frozen=True, eq=False)
class Mentions(TermScorer):
    kind, unit = "mentions", "bonus"
    names: list[str]
    characters: int  # read of each text

    def scores(self, vectors: Floats, texts: Sequence[str]) -> Floats:
        shares = np.zeros((len(texts), len(self.names)), np.float32)
        for row, text in enumerate(texts):
            for stem in sorted(self._shares.keys() & _stems(text[: self.characters])):
                shares[row, list(self._shares[stem])] += list(self._shares[stem].values())
        # Part of a name counts for much less than the whole.
        return shares**2

    @cached_property
    def _shares(self) -> dict[str, dict[int, float]]:
        """For each stem, its share of each name that has it."""
        stems = [sorted(_stems(name)) for name in self.names]
        users = Counter(stem for name in stems for stem in name)
        shares: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for column, name in enumerate(stems):
            # A word that many labels share says little about any of them.
            total = sum(users[stem] ** -0.5 for stem in name)
            for stem in name:
                shares[stem][column] = users[stem] ** -0.5 / total
        return shares


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in _WORD.findall(text.casefold())}
