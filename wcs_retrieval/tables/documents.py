"""Files that are one text each, mailboxes, and folders of them."""

import os
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from pathlib import Path

from more_itertools import split_before

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.files import ending, open_bytes, read_whole
from wcs_retrieval.settings import FileOptions
from wcs_retrieval.tables.markup import mail_row, subject_and_body, visible_text
from wcs_retrieval.tables.table import Placed, Row, Table, numbered

MAX_MAIL_BYTES = 200_000_000
MAIL, HTML = ("eml", "mbox"), ("html", "htm")
_MAIL_COLUMNS = ["from", "to", "date", "subject", "text"]
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
# "From here on" may start a line of a body, but only an envelope goes on with a time or a dash.
_ENVELOPE = re.compile(rb"From (?:-|\S* .*\d:\d\d)")


def read_document(path: Path, options: FileOptions) -> Table:
    columns = _MAIL_COLUMNS if options.format in MAIL else ["text"]
    return Table(columns, lambda: numbered(_rows(path, options.format, options.encoding)))


def read_folder(folder: Path, encoding: str | None) -> Table:
    names = sorted(path.relative_to(folder).as_posix() for path in _files(folder))

    def rows() -> Iterator[Placed]:
        for name in names:
            for row in _rows(folder / name, ending(folder / name), encoding):
                yield name, {"file": name, "text": row["text"]}

    return Table(["file", "text"], rows)


def _rows(path: Path, kind: str | None, encoding: str | None) -> Iterator[Row]:
    if kind not in MAIL:
        text = read_whole(path, encoding)
        yield {"text": visible_text(text) if kind in HTML else text}
        return
    for content in _messages(path, kind == "mbox"):
        try:
            row = mail_row(message_from_bytes(content, policy=policy.default))
        except RecursionError as error:
            raise WcsError(f"{path} has a message whose parts are nested too deeply.") from error
        yield {key: row.get(key) for key in _MAIL_COLUMNS} | {"text": subject_and_body(row)}


def _messages(path: Path, several: bool) -> Iterator[bytes]:
    size = 0

    def starts_message(line: bytes) -> bool:
        nonlocal size
        starts = several and bool(_ENVELOPE.match(line[:1000]))
        size = len(line) + size * (not starts)
        if size >= MAX_MAIL_BYTES:
            raise WcsError(f"{path} has a message of over {MAX_MAIL_BYTES:,} bytes.")
        return starts

    with open_bytes(path) as file:
        lines = iter(lambda: file.readline(MAX_MAIL_BYTES), b"")
        contents = (b"".join(part) for part in split_before(lines, starts_message))
        yield from filter(None, (one.removeprefix(b"\xef\xbb\xbf").lstrip() for one in contents))


def _files(folder: Path) -> Iterator[Path]:
    """Linked folders are read too, after the real ones, and no folder twice."""
    waiting, seen = [folder], set(folder.resolve().parents)
    for root in waiting:
        for place, folders, files in os.walk(root, onerror=_raise):
            if (real := Path(place).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            waiting += filter(Path.is_symlink, (Path(place, name) for name in folders))
            for name in files:
                if not name.startswith((".", "~$")) and name.lower() not in _SYSTEM_FILES:
                    yield from filter(Path.is_file, [Path(place, name)])


def _raise(error: OSError) -> None:
    raise error
