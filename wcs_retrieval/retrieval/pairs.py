"""Category-label pairs, pulled from query results."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from wcs_retrieval.retrieval.matches import PageMatch
from wcs_retrieval.tables.reading import read_table
from wcs_retrieval.tables.table import Row, Table, numbered

_COLUMNS = ["category", "label", "positive"]


class Pairs:
    """A category is a positive for one label, and so a negative for every other.

    A category found under several labels goes to the one with most of its pages. A tie is
    no evidence, so it goes to none. Only the votes are held, never categories times labels.
    """

    def __init__(self) -> None:
        self._votes: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def add(self, pages_by_label: Iterable[Sequence[PageMatch]]) -> "Pairs":
        for label, pages in enumerate(pages_by_label):
            for page in pages:
                for name in page.categories:
                    self._votes[name][label] += 1
        return self

    def positives(self) -> dict[str, int]:
        """Each category's label, the best supported first."""
        ranked = []
        for name, votes in self._votes.items():
            (label, most), *rivals = votes.most_common(2)
            if lead := most - (rivals[0][1] if rivals else 0):
                ranked.append((lead, name, label))
        return {name: label for _, name, label in sorted(ranked, key=lambda row: -row[0])}

    def table(self, label_names: Sequence[str]) -> Table:
        def rows() -> Iterator[Row]:
            for category, positive in self.positives().items():
                for label, name in enumerate(label_names):
                    yield {"category": category, "label": name, "positive": int(label == positive)}

        return Table(_COLUMNS, lambda: numbered(rows()))


def holds_pairs(path: Path) -> bool:
    return read_table(path, _COLUMNS).columns == _COLUMNS
