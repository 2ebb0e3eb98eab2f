"""Finding the header among the first rows of a spreadsheet, or saying why that cannot be done.

A wrong guess drops a text or classifies a heading, so one weak sign is never enough.
"""

import re
from collections.abc import Sequence
from statistics import median_low

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.tables.cells import is_prose, is_value, names_text
from wcs_retrieval.tables.table import find_column

Head = dict[int, list[str]]  # the first rows that are not blank, by their numbers

HEAD_ROWS = 60
_TITLE_ROWS = 3
_SURVEY_CODES = '{"ImportId"'  # how Qualtrics starts each cell of its third header row
_MISSING = {"-", "?", "n/a", "na", "nan", "none", "null", "tbd", "unknown"}


def header_rows(head: Head, expected: Sequence[str], where: object) -> range:
    """`expected` holds likely names of the text column, the likeliest first."""
    start = _first_header_row(head, expected, where)
    below = {number: cells for number, cells in head.items() if number > start}
    if not find_column(head[start], expected) and _is_data(head[start], list(below.values())):
        raise WcsError(
            f"{where} seems to have no header: row {start} holds {_shown(head[start])}. If that "
            f"is a row of data, add `--header none`. If it is the header, add `--header {start}`."
        )
    end = start
    while end + 1 in below and _continues(head[start], below[end + 1], below.get(end + 2, [])):
        end += 1
        del below[end]
    second, *rest = list(below.values()) or [[]]
    if _may_continue(head[start], second, rest):
        raise WcsError(
            f"{where}: is row {min(below)}, {_shown(second)}, part of the header? If so, add "
            f"`--header {start}-{min(below)}`. If it is a row of data, add `--header {start}`."
        )
    return range(start, end + 1)


def first_full_row(head: Head) -> int:
    """Titles are narrower. One cell may be empty, as pandas leaves the one over its index."""
    filled = {number: sum(map(bool, cells)) for number, cells in head.items()}
    usual = median_low(filled.values())
    return next(number for number in head if filled[number] >= max(min(usual, 2), usual - 1))


def _first_header_row(head: Head, expected: Sequence[str], where: object) -> int:
    first = first_full_row(head)
    # A header with few names may stand over wider rows.
    for number in range(min(head), first):
        if (
            find_column(head.get(number, []), expected)
            and _signs(head, number, first, expected) < 2
        ):
            return number
    later = {number: _signs(head, first, number, expected) for number in head if number > first}
    best = max(later, key=later.__getitem__, default=first)
    if later.get(best) == 1:
        raise WcsError(
            f"{where}: is the header row {first}, {_shown(head[first])}, or row {best}, "
            f"{_shown(head[best])}? Add `--header {first}` or `--header {best}`."
        )
    return best if later.get(best, 0) > 1 else first


def _signs(head: Head, first: int, number: int, expected: Sequence[str]) -> int:
    """How much more like the header row `number` is than row `first`."""
    cells, above = head[number], [head[n] for n in head if n < number]
    below = [head[n] for n in head if n > number]
    if not below or any(is_value(cell) or is_prose([cell]) for cell in cells):
        return 0
    if _continues(head[first], cells, below[0]) or sum(map(bool, cells)) < _width(below[0]) - 1:
        return 0
    values = _value_columns(below)
    placed = [
        _width(cells) > max(map(_width, above)),
        number - 1 not in head and number + 1 in head and len(above) <= 4 * _TITLE_ROWS,
        bool(values) and not any(all(is_value(_at(row, n)) for n in values) for row in above),
    ]
    if not any(placed) and len(above) > _TITLE_ROWS:
        return 0
    named = 2 if find_column(cells, expected[:1]) else any(map(names_text, cells))
    if not (named or placed[0] or placed[1]):
        return 0
    rival = bool(find_column(head[first], expected)) or any(map(names_text, head[first]))
    texts_between = any(is_prose([cell]) for row in above[1:] for cell in row)
    return named + sum(placed) - 2 * rival - (texts_between and not placed[0])


def _is_data(cells: list[str], below: list[list[str]]) -> bool:
    values = _value_columns(below)
    if any(map(names_text, cells)) or any(_is_name(_at(cells, n)) for n in values):
        return False
    if any(is_value(_at(cells, n)) for n in values):
        return True
    if _width(cells) == 1 and " " in cells[0]:
        return True
    return any(
        is_prose([cell]) and is_prose(_at(row, n) for row in below or [cells])
        for n, cell in enumerate(cells)
    )


def _continues(header: list[str], cells: list[str], following: list[str]) -> bool:
    """Surveys repeat the columns' names in words, and may add a row of codes."""
    coded = any(cell.startswith(_SURVEY_CODES) for cell in (*cells[:1], *following[:1]))
    echoes = (a and _squashed(a) == _squashed(b) for a, b in zip(header, cells, strict=False))
    return coded or sum(map(bool, echoes)) > 1


def _may_continue(header: list[str], cells: list[str], below: list[list[str]]) -> bool:
    pairs = list(zip(header, cells, strict=False))
    if any(re.fullmatch(r"Q\d[\w.]*", name) and cell.endswith("?") for name, cell in pairs):
        return not any(cell.endswith("?") for row in below for cell in row)
    if len(pairs) > 1 and any(a and _squashed(a) == _squashed(b) for a, b in pairs):
        return True
    own = [_at(cells, n) for n in _value_columns(below, every=True)]
    if any(map(is_value, own)) or not own:
        return False
    # Some surveys leave the second row empty over their numbers and dates.
    wordy = is_prose(_at(row, n) for row in below for n in range(len(cells)) if cells[n])
    return any(map(_is_name, own)) or (len(own) > 1 and wordy and not is_prose(cells))


def _value_columns(rows: list[list[str]], every: bool = False) -> list[int]:
    """Those of numbers or dates: in most rows, or in every row."""
    columns = range(max(map(len, rows), default=0))
    counts = [sum(is_value(_at(row, n)) for row in rows) for n in columns]
    return [n for n in columns if (counts[n] == len(rows) if every else counts[n] > len(rows) / 2)]


def _is_name(cell: str) -> bool:
    return bool(cell) and not any(map(str.isdigit, cell)) and cell.casefold() not in _MISSING


def _at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _width(cells: list[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell), default=0)


def _squashed(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell[:200]).casefold() or cell


def _shown(cells: list[str]) -> str:
    return repr(", ".join(filter(None, cells))[:60])
