"""Finding rows by id among millions, in sixteen bytes a row."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wcs_ingest.sources.rows import as_text
from wcs_schemas.collection import page_id


class RowFinder:
    def __init__(self, ids: Iterable[Any]) -> None:
        keys = np.fromiter((page_id("", as_text(id_, "id")) for id_ in ids), np.int64)
        self._rows = np.argsort(keys, kind="stable")
        self._keys = keys[self._rows]

    def find(self, id_: str) -> int | None:
        """The last row with this id, as the last page with an id is the one that is kept."""
        key = page_id("", id_)
        place = self._keys.searchsorted(key, "right") - 1
        return int(self._rows[place]) if place >= 0 and self._keys[place] == key else None
