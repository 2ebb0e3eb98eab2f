"""The lines of a labels file, the rows of a table of labels, or what a Python caller passes."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.base.files import ending, read_whole
from wcs_retrieval.labels import LabelSource

MAX_LINES = 50_000
MAX_LINE_CHARACTERS = 2_000

NAME_TITLE = re.compile(
    r"(?:(?:label|topic|class|intent|tag|category)(?:[ _]?name)?|name)s?|classes|categories", re.I
)
_DESCRIPTION_TITLE = re.compile(
    r"(?:\w+[ _])?(?:desc|description|definition|meaning|explanation|detail|note)s?", re.I
)
_TITLE_ROWS = 8
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


class Entry(NamedTuple):
    line: int
    text: str
    description: str = ""


def read_entries(source: LabelSource, where: str) -> list[Entry]:
    listed = _read_file(Path(source)) if isinstance(source, str | Path) else source
    if (
        isinstance(listed, str | bytes)
        or hasattr(listed, "columns")
        or not isinstance(listed, Iterable)
    ):
        raise WcsError(f"{where} must be a list of names, or map each name to a description.")
    items = listed.items() if isinstance(listed, Mapping) else listed
    entries = [_entry(n, item, where) for n, item in enumerate(islice(items, MAX_LINES + 1), 1)]
    if len(entries) > MAX_LINES:
        raise WcsError(f"{where} is over the limit of {MAX_LINES:,} lines.")
    return [entry for entry in entries if entry.text and not entry.text.startswith("```")]


def _entry(line: int, item: object, where: str) -> Entry:
    if isinstance(item, Mapping) and (columns := _titled_columns(list(map(str, item)))):
        item = tuple(list(item.values())[column] for column in columns)
    parts = item if isinstance(item, tuple) and 0 < len(item) <= 2 else (item,)
    if not all(isinstance(part, str) for part in parts):
        raise WcsError(f"{where}, line {line}: a label must be a string, not {item!r:.60}.")
    if sum(map(len, parts)) > MAX_LINE_CHARACTERS:
        raise WcsError(f"{where}, line {line} is over {MAX_LINE_CHARACTERS:,} characters.")
    # Spreadsheets pad rows with separators, and quote a cell that holds a comma or a quote.
    text, *rest = (part.encode(errors="ignore").decode().strip().strip(",; \t") for part in parts)
    if cell := _QUOTED_CELL.fullmatch(text):
        text = cell[1].replace('""', '"')
    return Entry(line, text, *rest)


def _read_file(path: Path) -> Iterable[object]:
    if (kind := ending(path)) in ("xlsx", "xlsm"):
        return _read_workbook(path)
    content = read_whole(path, None)
    if kind == "json":
        try:
            document: Iterable[object] = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise WcsError(f"{path} is not JSON ({first_line(error)}).") from error
        is_wrapped = isinstance(document, dict) and isinstance(document.get("labels"), list)
        return document["labels"] if is_wrapped else document  # type: ignore[index]
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    for separator in "\t;,|":
        rows = islice(csv.reader(io.StringIO(content), delimiter=separator), MAX_LINES + 1)
        if table := _from_table([[cell.strip() for cell in row] for row in rows], path):
            return table
    lines = content.split("\n")
    if kind in ("csv", "tsv") and NAME_TITLE.fullmatch(lines[0].strip('",; \t')):
        lines[0] = ""
    return lines


def _read_workbook(path: Path) -> Iterable[object]:
    from wcs_retrieval.base.workbooks import sheet_names, sheet_rows

    sheets = []
    for name in (name for name, is_shown in sheet_names(path).items() if is_shown):
        numbered = islice(sheet_rows(path, name), MAX_LINES + 1)
        rows = [["" if one is None else str(one).strip() for one in row] for _, row in numbered]
        sheets += [rows] * any(map(any, rows))
    if len(sheets) != 1:
        raise WcsError(f"{path} has {len(sheets)} filled sheets. Save the labels' sheet by itself.")
    if table := _from_table(sheets[0], path):
        return table
    lines = [tuple(filter(None, row)) or ("",) for row in sheets[0]]
    return [("",) if not n and NAME_TITLE.fullmatch(one[0]) else one for n, one in enumerate(lines)]


def _from_table(rows: list[list[str]], path: Path) -> list[tuple[str, ...]] | None:
    """An item for each row, or None unless a header or the file's ending says it is a table."""
    filled = [cells for row in rows if (cells := list(filter(None, row)))]
    for start, row in enumerate(rows[:_TITLE_ROWS]):
        if sum(map(bool, row)) > 1 and (columns := _titled_columns(row)):
            below = [tuple("".join(row[n : n + 1]) for n in columns) for row in rows[start + 1 :]]
            return [("",)] * (start + 1) + below
    is_table = ending(path) in ("csv", "tsv") and {*map(len, filled)} == {2}
    if is_table and len({name for name, _ in filled}) == len(filled):
        return [tuple(filter(None, row)) or ("",) for row in rows]
    return None


def _titled_columns(titles: list[str]) -> list[int]:
    """Where the names are, and the descriptions if there are any."""
    names = [n for n, title in enumerate(titles) if NAME_TITLE.fullmatch(title)]
    descriptions = [n for n, title in enumerate(titles) if _DESCRIPTION_TITLE.fullmatch(title)]
    return names[:1] and names[-1:] + descriptions[:1]
