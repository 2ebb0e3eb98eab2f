"""JSON Lines, and JSON documents in the shapes that services and pandas write."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from more_itertools import collapse

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.base.files import encoding_of, read_lines, read_whole
from wcs_retrieval.settings import FileOptions
from wcs_retrieval.tables.cells import is_prose
from wcs_retrieval.tables.table import Placed, Row, Skip, Table, find_column, free_name, numbered

MAX_DOCUMENT_CHARACTERS = 500_000_000
_WRAPPERS = 4  # how deep a list may lie
_SAMPLE = 50


def read_json(
    path: Path, options: FileOptions, expected: Sequence[str], skip: Skip | None
) -> Table:
    encoding = options.encoding or encoding_of(path)
    if _is_lines(path, encoding, options, expected):
        if options.sheet:
            raise WcsError(f"{path} has a record on each line. Leave out --sheet.")
        return Table(None, partial(_json_lines, path, encoding, skip))
    try:
        document = json.loads(read_whole(path, encoding, MAX_DOCUMENT_CHARACTERS))
    except (ValueError, RecursionError) as error:
        raise WcsError(f"{path} is not JSON, or is cut short ({first_line(error)}).") from error
    rows = _choose_rows(document, options.sheet, expected, path)
    return Table(None, lambda: numbered(rows), len(rows))


def _is_lines(path: Path, encoding: str, options: FileOptions, expected: Sequence[str]) -> bool:
    with_text = partial(filter, str.strip)
    try:
        first, *second = list(islice(with_text(read_lines(path, encoding)), 2)) or ["{}", "{}"]
    except WcsError:
        return options.format == "jsonl"  # A document may be one line of any length.
    row = _parsed(first)
    if second:
        return row is not None or (options.format == "jsonl" and first.strip() not in ("[", "{"))
    if options.format == "jsonl" and isinstance(row, dict):
        is_flat = not any(isinstance(one, dict) for one in collapse(row.values(), dict, 1))
        return is_flat or isinstance(row.get(find_column(list(row), expected)), str)
    return options.format == "jsonl" and not isinstance(row, list)


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _json_lines(path: Path, encoding: str, skip: Skip | None) -> Iterator[Placed]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if isinstance(row := _parsed(line), dict | str):
            yield f"line {number}", row if isinstance(row, dict) else {"text": row}
        elif line.strip():
            if not skip:
                raise WcsError(f'{path}, line {number}: expected an object like {{"text": "..."}}.')
            if not line.endswith("\n"):
                raise WcsError(f"{path} is truncated in line {number}. Get a whole copy.")
            skip(f"line {number}", "it is not one JSON object")


def _choose_rows(document: Any, key: str | None, expected: Sequence[str], path: Path) -> list[Row]:
    lists = dict(_lists(document, "", expected))
    if key is not None:
        fitting = [name for name in lists if name == key]
    else:
        fitting = [name for name in lists if _holds_texts(lists[name], expected)] or list(lists)
    if len(fitting) == 1:
        return lists[fitting[0]]
    if not lists:
        raise WcsError(f'{path} holds no list of texts, or of objects like {{"text": "..."}}.')
    problem = f"has no list {key!r}" if key else "has several lists that may hold texts"
    raise WcsError(f"{path} {problem}. Name one with --sheet: {', '.join(map(repr, lists))}.")


def _holds_texts(rows: list[Row], expected: Sequence[str]) -> bool:
    named = any(find_column([*row], expected) for row in rows[:_SAMPLE] if len(row) > 1)
    return named or any(is_prose([cell]) for row in rows[:_SAMPLE] for cell in row.values())


def _lists(value: Any, key: str, expected: Sequence[str]) -> Iterator[tuple[str, list[Row]]]:
    """Each table in `value`, with the keys that lead to it."""
    if (rows := _rows(value, expected)) is not None:
        yield key, rows
    elif isinstance(value, dict) and key.count(".") < _WRAPPERS:
        inner = [(f"{key}.{name}" if key else name, item) for name, item in value.items()]
        found = [one for name, item in inner for one in _lists(item, name, expected) if one[1]]
        text = value.get(find_column(list(value), expected[:1]))
        wraps = any(_holds_texts(rows, expected) for _, rows in found)
        is_record = isinstance(text, str) or (_holds_texts([value], expected) and not wraps)
        yield from [("", [value])] if is_record and not key else found


def _rows(value: Any, expected: Sequence[str]) -> list[Row] | None:
    if isinstance(value, list):
        if all(isinstance(item, dict | str | None) for item in value):
            return [item if isinstance(item, dict) else {"text": item} for item in value]
        if all(isinstance(item, list) for item in value):
            return [{f"column_{n}": cell for n, cell in enumerate(item, 1)} for item in value]
    if not (isinstance(value, dict) and value):
        return None
    parts = list(value.values())
    if isinstance(names := value.get("columns"), list) and isinstance(value.get("data"), list):
        if all(isinstance(row, list) and len(row) == len(names) for row in value["data"]):
            return [dict(zip(map(str, names), row, strict=True)) for row in value["data"]]
    elif all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        if not any(isinstance(cell, dict) for part in parts for cell in part[:1]):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    elif all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        return _rows_of_mappings(value, list(parts[0]), expected)
    return None


def _rows_of_mappings(value: Row, inner: list[str], expected: Sequence[str]) -> list[Row] | None:
    """pandas keys its cells by column and then by row. Others key each record by its id."""

    def likeness(keys: list[str]) -> tuple[bool, bool, int]:
        """To names of columns."""
        has_digits = all(any(map(str.isdigit, key)) for key in keys)
        return bool(find_column(keys, expected)), not has_digits, -len(keys)

    if len(value) == 1 and any(
        isinstance(v, list | dict) for v in next(iter(value.values())).values()
    ):
        return None  # a wrapper
    if likeness(list(value)) >= likeness(inner):
        rows = [{column: cells[key] for column, cells in value.items()} for key in inner]
        keys = inner
    else:
        rows, keys = list(value.values()), list(value)
    if keys == list(map(str, range(len(keys)))):
        return rows
    return [{free_name("key", row): key} | row for key, row in zip(keys, rows, strict=True)]
