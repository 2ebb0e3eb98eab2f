"""A table as a stream of rows, whatever it is read from."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

Row = dict[str, Any]
Placed = tuple[str, Row]  # a row after its place, such as "line 3"
Skip = Callable[[str, str], None]  # hears of a malformed row's place and fault


@dataclass(frozen=True)
class Table:
    header: list[str] | None  # None where each row names its own columns
    placed: Callable[[], Iterator[Placed]]  # each call reads from the start
    length: int | None = None
    schema: Any = None  # Arrow's, if the source declares its types
    encoding: str | None = None  # of a text file
    sheet: str | None = None  # of a workbook
    titles: Mapping[str, str] = field(default_factory=dict)  # where the header repeats a name
    batches: Callable[[], Iterator[Any]] | None = None  # the first columns as Arrow holds them

    @cached_property
    def columns(self) -> list[str]:
        return self.header or list(dict.fromkeys(key for row in self.rows() for key in row))

    def rows(self) -> Iterator[Row]:
        return (row for _, row in self.placed())


def numbered(rows: Iterable[Row]) -> Iterator[Placed]:
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def find_column(columns: Sequence[str], wanted: Sequence[str]) -> str | None:
    """The first wanted name that is a column, in any letter case."""
    folded = {_fold(column): column for column in reversed(columns)}
    found = (name if name in columns else folded.get(_fold(name)) for name in wanted)
    return next((column for column in found if column is not None), None)


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or `name_2` and so on if that is taken."""
    names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _fold(name: str) -> str:
    return name.strip().casefold().replace(" ", "_")
