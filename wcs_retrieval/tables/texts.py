"""Users' texts: a column of any table, the files in a folder, or standard input."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mean

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.text_files import MAX_RECORD_CHARACTERS, open_text
from wcs_retrieval.tables.hub import read_hub
from wcs_retrieval.tables.reading import read_table
from wcs_retrieval.tables.table import Placed, Row, Table, find_column

STANDARD_STREAM = Path("-")
LABEL_COLUMNS = ("label", "labels", "true_label", "category", "topic", "class")

_TEXT_COLUMNS = ("text", "body", "content", "message", "document", "sentence", "review")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_SAMPLE_ROWS = 200
_WORDS_IN_PROSE = 4


@dataclass(frozen=True)
class Texts:
    table: Table
    text_columns: list[str]

    def __iter__(self) -> Iterator[str]:
        return map(self.of, self.table.rows())

    def of(self, row: Row) -> str:
        return " ".join(filter(None, (as_text(row.get(column)) for column in self.text_columns)))


def as_text(value: object) -> str:
    """None and NaN, which is how pandas leaves a cell empty, are no text."""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    is_missing = value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))
    return "" if is_missing else str(value).strip()


def as_texts(texts: Iterable[object]) -> Iterator[str]:
    # Iterating over these gives letters or column names, which would be classified in silence.
    if isinstance(texts, str | bytes | dict) or hasattr(texts, "columns"):
        raise WcsError(f"Pass a list or a column of texts, not one {type(texts).__name__}.")
    return map(as_text, texts)


@contextmanager
def open_texts(
    path: Path, text_columns: Sequence[str] = (), file_format: str | None = None
) -> Iterator[Texts]:
    with tempfile.TemporaryDirectory() as spool:
        if path == STANDARD_STREAM or not (path.is_file() or path.is_dir()):
            path = _spool(path, Path(spool) / "input")
        expected = [*text_columns, *_TEXT_COLUMNS]
        table = _read_folder(path) if path.is_dir() else read_table(path, expected, file_format)
        yield Texts(table, _choose_columns(table, text_columns, path))


def hub_texts(name: str, split: str, text_columns: Sequence[str], labels: Sequence[str]) -> Texts:
    """Without `text_columns`, every string column but the labels' is joined."""
    table = read_hub(name, None, split, streaming=False)
    named = [require_column(table, [column], name, "--text-column") for column in text_columns]
    strings = [field.name for field in table.schema or () if field.type == "string"]
    return Texts(table, named or [key for key in strings if key != find_column(strings, labels)])


def require_column(table: Table, names: Sequence[str], where: object, option: str) -> str:
    if (column := find_column(table.columns, names)) is None:
        raise WcsError(
            f"{where} has no column {names[0]!r}. Its columns are {_listed(table)}. "
            f"Name one with {option}."
        )
    return column


def _spool(stream: Path, copy: Path) -> Path:
    """A pipe can be read only once, and a table is read more than once."""
    with copy.open("wb") as file:
        shutil.copyfileobj(
            sys.stdin.buffer if stream == STANDARD_STREAM else stream.open("rb"), file
        )
    return copy


def _read_folder(folder: Path) -> Table:
    names = sorted(
        name.as_posix()
        for name in (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        if name.name.lower() not in _SYSTEM_FILES
        and not any(part.startswith(".") for part in name.parts)
    )

    def rows() -> Iterator[Placed]:
        for name in names:
            with open_text(folder / name) as file:
                text = file.read(MAX_RECORD_CHARACTERS)
            if len(text) == MAX_RECORD_CHARACTERS:
                raise WcsError(f"{folder / name} is over {MAX_RECORD_CHARACTERS:,} characters.")
            yield name, {"file": name, "text": text}

    return Table(["file", "text"], rows)


def _choose_columns(table: Table, wanted: Sequence[str], where: Path) -> list[str]:
    if not table.columns:
        raise WcsError(f"{where} is empty.")
    if wanted:
        return [require_column(table, [name], where, "--text-column") for name in wanted]
    if column := find_column(table.columns, _TEXT_COLUMNS[:1]):
        return [column]
    sample = list(islice(table.rows(), _SAMPLE_ROWS))
    prose = [name for name in table.columns if _is_prose([row.get(name) for row in sample])]
    named = [name for name in table.columns if find_column([name], _TEXT_COLUMNS)]
    candidates = table.columns if len(table.columns) == 1 else list(dict.fromkeys(prose + named))
    if len(candidates) != 1:
        raise WcsError(
            f"Which column of {where} holds the text? Its columns are {_listed(table)}. "
            "Name one, or several to join, with --text-column."
        )
    if _is_prose(candidates):
        raise WcsError(
            f"{where} seems to have no header: its first row holds {candidates[0][:60]!r}. "
            "Add a row of column names, or give that name to --text-column."
        )
    return candidates


def _is_prose(values: Sequence[object]) -> bool:
    words = [len(value.split()) for value in values if isinstance(value, str) and value.strip()]
    return bool(words) and mean(words) >= _WORDS_IN_PROSE


def _listed(table: Table) -> str:
    return ", ".join(repr(column[:40]) for column in table.columns[:50])
