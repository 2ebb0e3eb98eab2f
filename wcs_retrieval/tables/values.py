"""How values are written in formats that lack their types, and kept from running as formulas."""

import base64
import datetime
import json
import math
import re
from typing import Any

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# With no letter there is no function to call and no cell to read: a number, a telephone, a dash.
_HARMLESS = re.compile(r" *[+-][\d ()./,\u00a0-]*(?:(?<=\d)[eE][+-]?\d+)?%? *")


def as_json(value: object) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def as_cell(value: object) -> object:
    if isinstance(value, list | dict):
        return as_json(value)
    return _plain(value) if isinstance(value, bytes) else value


def guarded(value: object) -> object:
    """For CSV, where a spreadsheet decides by a cell's first character whether to run it."""
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return value


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeError:
            return base64.b64encode(value).decode()
    return None if isinstance(value, float) and not math.isfinite(value) else value
