"""Taking from the whole length of something that is too long to read."""

from collections.abc import Sequence
from typing import TypeVar

from wcs_retrieval.settings import WINDOWS

Item = TypeVar("Item")


def evenly(items: Sequence[Item], count: int) -> Sequence[Item]:
    """At most `count` items, evenly spaced from the first to the last."""
    if len(items) <= count:
        return items
    return [items[round(n * (len(items) - 1) / max(1, count - 1))] for n in range(count)]


def excerpt(text: str, characters: int) -> str:
    """The text if it is short enough, or else as many stretches of it as there are windows."""
    if len(text) <= characters:
        return text
    size = characters // WINDOWS - 1
    starts = evenly(range(len(text) - size + 1), WINDOWS)
    return " ".join(text[start : start + size] for start in starts)
