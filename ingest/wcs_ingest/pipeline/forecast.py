"""An ingest's progress bar, and its one forecast of how long the run will take."""

from time import monotonic
from typing import NoReturn

from tqdm import tqdm

from wcs_retrieval.base.progress import log

_MEASURING_SECONDS = 2


class Forecast:
    def __init__(self, bar: "tqdm[NoReturn]", limit: int | None = None, parts: int = 1) -> None:
        self._bar, self._limit, self._parts = bar, limit, parts
        self._expected: int | None = None
        self._started: float | None = None
        self._pages, self._told = 0, False

    def expect(self, pages: int | None) -> None:
        """The size of the whole source, as far as it is known by now."""
        self._expected = pages
        self._bar.total = min(filter(None, (pages, self._limit)), default=None)

    def reach(self, position: int) -> None:
        self._bar.total = self._bar.total and max(self._bar.total, position)
        self._bar.update(position - self._bar.n)

    def written(self, pages: int) -> None:
        """The first call starts the clock, and its pages do not count towards the rate."""
        self._bar.update(pages * self._parts)
        if self._started is None:
            self._started = monotonic()
        elif not self._told:
            self._pages += pages
            if self._pages and (seconds := monotonic() - self._started) >= _MEASURING_SECONDS:
                self._told = True
                self._bar.clear()
                log.info(self._sentence(self._pages / seconds))

    def _sentence(self, rate: float) -> str:
        def time_to(end: int) -> str:
            return duration(max(0, end - self._bar.n) / self._parts / rate)

        pace, total = f"At {rate:,.0f} pages a second", self._bar.total
        if not total:
            return f"{pace}, each 100,000 pages take about {duration(100_000 / rate)}."
        sentence = f"{pace}, this run will take about {time_to(int(total))}"
        if self._expected and self._expected > total:
            sentence += f"; all {self._expected:,} or so would take {time_to(self._expected)}"
        return f"{sentence}."


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"
