"""Opening a table in any format that we read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.files import encoding_of, ending, read_lines
from wcs_retrieval.settings import DETECTED, FILE_FORMATS, FileOptions
from wcs_retrieval.tables.delimited import read_delimited
from wcs_retrieval.tables.documents import read_document, read_folder
from wcs_retrieval.tables.json_files import read_json
from wcs_retrieval.tables.table import Skip, Table, numbered

_ALIASES = {"pq": "parquet", "ndjson": "jsonl", "xlsm": "xlsx", "htm": "html", "tab": "tsv"}
# What each format takes besides its own name.
_OPTIONS = {
    **dict.fromkeys(("csv", "tsv"), ("encoding", "header")),
    **dict.fromkeys(("jsonl", "json"), ("encoding", "sheet")),
    **dict.fromkeys(("lines", "html"), ("encoding",)),
    "xlsx": ("sheet", "header"),
}


def format_of(path: Path) -> str:
    name = ending(path)
    return name if name in FILE_FORMATS else _ALIASES.get(name, "lines")


def is_table(path: Path) -> bool:
    return format_of(path) in ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")


def refuse_unused(options: FileOptions, used: Sequence[str], where: object) -> None:
    for name, value in vars(options).items():
        if value is not None and name not in used:
            raise WcsError(f"--{name} does not apply to {where}. Leave it out.")


def read_table(
    path: Path, expected: Sequence[str], options: FileOptions = DETECTED, skip: Skip | None = None
) -> Table:
    """`expected` holds likely names of the text column, which tell the header from other rows.

    No row is ever dropped: a malformed one is an error, unless `skip` is there to hear of it.
    """
    if path.is_dir():
        refuse_unused(options, ["encoding"], f"a folder, as {path} is")
        return read_folder(path, options.encoding)
    kind = options.format or format_of(path)
    refuse_unused(options, ("format", *_OPTIONS.get(kind, ())), f"{path}, which is read as {kind}")
    options = replace(options, format=kind)
    if kind in ("csv", "tsv"):
        return read_delimited(path, options, expected, skip)
    if kind in ("jsonl", "json"):
        return read_json(path, options, expected, skip)
    if kind == "parquet":
        from wcs_retrieval.tables.parquet import read_parquet

        return read_parquet(path)
    if kind == "xlsx":
        from wcs_retrieval.tables.workbook import read_workbook

        return read_workbook(path, options, expected)
    if kind == "lines":
        encoding = options.encoding or encoding_of(path)
        return Table(
            ["text"],
            lambda: numbered({"text": one.rstrip("\n")} for one in read_lines(path, encoding)),
            encoding=encoding,
        )
    return read_document(path, options)
