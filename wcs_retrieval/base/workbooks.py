"""The cells of an Excel workbook. Both tables and labels may come in one."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.base.files import open_bytes

MAX_UNPACKED_BYTES = 4 << 30
_PADDED = re.compile(r"0[0 -]*0")


def sheet_names(path: Path) -> dict[str, bool]:
    """Each sheet's name, and whether it is shown."""
    with _open(path) as workbook:
        return {sheet.title: sheet.sheet_state == "visible" for sheet in workbook.worksheets}


def sheet_rows(path: Path, name: str) -> Iterator[tuple[int, list[Any]]]:
    """Each row's number and its cells, up to the last that is filled."""
    with _open(path) as workbook:
        workbook[name].reset_dimensions()  # Some programs state too few rows.
        for number, row in enumerate(workbook[name].iter_rows(), 1):
            cells = list(map(_value, row))
            while cells and cells[-1] is None:
                cells.pop()
            yield number, cells


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    with open_bytes(path) as file:
        try:
            if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB")
            with warnings.catch_warnings(action="ignore"):  # Of styles, which are not used.
                workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            with closing(workbook):
                yield workbook
        except Exception as error:  # From the zip file, the XML or openpyxl's own checks.
            raise WcsError(
                f"Cannot read {path} as an .xlsx workbook ({first_line(error)}). "
                "Save it again as .xlsx with no password, or as CSV."
            ) from error


def _value(cell: Any) -> Any:
    if isinstance(cell.value, str):
        return unescape(cell.value)
    # A postcode is often a number in a format such as 00000.
    if type(cell.value) is int and cell.value >= 0:
        shown = (cell.number_format or "").replace("\\", "")
        if _PADDED.fullmatch(shown) and len(str(cell.value)) <= shown.count("0"):
            return shown.replace("0", "{}").format(*str(cell.value).zfill(shown.count("0")))
    return cell.value
