from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from wcs_retrieval.base.errors import WcsError

MAX_RECORD_CHARACTERS = 50_000_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
_SAMPLE_BYTES = 1 << 16


@contextmanager
def open_text(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    """Open a file as Windows, Excel or anything else may have saved it."""
    try:
        with path.open(encoding=encoding_of(path), newline=newline) as text:
            yield text
    except UnicodeError as error:
        raise WcsError(f"{path} mixes encodings ({error}). Save it as UTF-8.") from error


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES), b"")
        telling = next((block for block in blocks if not block.isascii() or 0 in block), b"")
    found = chardet.detect(telling, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    if found["encoding"] is None:
        raise WcsError(f"{path} is not a text file. Save it as CSV, JSON Lines or plain text.")
    return found["encoding"]


def read_lines(path: Path, newline: str | None = None) -> Iterator[str]:
    with open_text(path, newline) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_CHARACTERS), ""), 1):
            if len(line) == MAX_RECORD_CHARACTERS:
                raise WcsError(f"{path}, line {number}: over {MAX_RECORD_CHARACTERS:,} characters.")
            yield line
