"""Finding rows by id among millions, in sixteen bytes a row."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

import numpy as np

from wcs_ingest.sources.rows import as_text


class RowFinder:
    """For use in the process that made it, as `hash` differs between them."""

    def __init__(self, ids: Iterable[Any]) -> None:
        keys = np.fromiter((hash(as_text(id_, "id")) for id_ in ids), np.int64)
        rows = np.argsort(keys, kind="stable")
        # For one value at a time, views are several times as fast as arrays.
        self._rows, self._keys = rows.data, keys[rows].data

    def find(self, id_: str) -> int | None:
        """The last row with this id, as the last page with an id is the one that is kept."""
        place = bisect_right(self._keys, hash(id_)) - 1
        return self._rows[place] if place >= 0 and self._keys[place] == hash(id_) else None
