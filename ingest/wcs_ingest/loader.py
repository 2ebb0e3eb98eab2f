"""Getting batches of pages into an index, embedding only those that need it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from wcs_ingest.encoders import Embedder
from wcs_ingest.pages import Page
from wcs_ingest.reading import rows_with_vectors
from wcs_ingest.writer import Writer
from wcs_retrieval.arrays import Floats
from wcs_retrieval.catalog import ROW_GROUP_PAGES

# The most embedding that a kill can waste.
_STEP_SECONDS = 10
_FIRST_STEP_PAGES = 32


class Loader:
    def __init__(self, writer: Writer, embedder: Embedder) -> None:
        self.counts = Counter[str]()
        self._writer, self._embedder = writer, embedder
        self._hidden = {name for (name,) in writer.catalog.notes("hidden_categories")}
        self._step = _FIRST_STEP_PAGES

    def add(
        self,
        pages: Sequence[Page],
        ready: Floats | None,
        on_written: Callable[[int, float], None],
        before_replacing: Callable[[], None] = lambda: None,
    ) -> None:
        """`ready` has unit rows, or zeros. `on_written` hears of pages and their seconds."""
        if self._hidden:
            pages = [page.hiding(self._hidden) for page in pages]
        last = {page.id: row for row, page in enumerate(pages)}
        stored = self._writer.catalog.digests(list(last))
        rows = [row for id_, row in last.items() if stored.get(id_) != pages[row].digest]
        changed = sum(pages[row].id in stored for row in rows)
        self.counts.update(
            added=len(rows) - changed,
            replaced=changed,
            unchanged=len(last) - len(rows),
            repeated=len(pages) - len(last),
        )
        if changed:
            before_replacing()
        has_vector = set(rows_with_vectors(ready))
        if ready is not None and (given := [row for row in rows if row in has_vector]):
            started = time.monotonic()
            self._writer.write([pages[row] for row in given], ready[given])
            on_written(len(given), time.monotonic() - started)
        lacking = [pages[row] for row in rows if row not in has_vector]
        reused = self._reuse_vectors([page for page in lacking if page.id in stored])
        self._embed([page for page in lacking if page.id not in reused], on_written)

    def hide(self, categories: Sequence[str]) -> None:
        if not self._hidden.issuperset(categories):
            self._hidden.update(categories)
            rows = [(name,) for name in sorted(self._hidden)]
            self._writer.catalog.replace_notes("hidden_categories", rows)

    def finish(self) -> None:
        catalog = self._writer.catalog
        if self._hidden:
            for pages, vectors in catalog.read(catalog.ids_to_hide()):
                self._writer.write([page.hiding(self._hidden) for page in pages], vectors)
        self._writer.store.optimize()

    def _reuse_vectors(self, changed: Sequence[Page]) -> set[int]:
        """Write the pages whose text is as it was, and return their ids."""
        new, reused = {page.id: page for page in changed}, set[int]()
        for old, vectors in self._writer.catalog.read(np.array(list(new))):
            rows = [
                row
                for row, page in enumerate(old)
                if page.payload["text"] == new[page.id].payload["text"]
            ]
            if rows:
                self._writer.write([new[old[row].id] for row in rows], vectors[rows])
                reused.update(old[row].id for row in rows)
        return reused

    def _embed(self, pages: Sequence[Page], on_written: Callable[[int, float], None]) -> None:
        while pages:
            step, pages = pages[: self._step], pages[self._step :]
            _ = self._embedder.encoder  # Loading it must not count towards the rate.
            started = time.monotonic()
            self._writer.write(step, self._embedder.embed(step))
            seconds = time.monotonic() - started
            self.counts["embedded"] += len(step)
            on_written(len(step), seconds)
            fitting = int(len(step) * _STEP_SECONDS / seconds)
            self._step = max(_FIRST_STEP_PAGES, min(fitting, 2 * self._step, ROW_GROUP_PAGES))
