"""What a cell looks like: a name, a number or date, or prose."""

import re
from collections.abc import Iterable
from statistics import mean

from wcs_retrieval.tables.table import find_column

TEXT_COLUMNS = ("text", "body", "content", "message", "document", "sentence", "review")
# These too say that a row is a header, but less surely that their column is the text.
OTHER_TEXT_COLUMNS = (
    *("comment", "comments", "description", "feedback", "note", "notes", "question"),
    *("response", "answer", "subject", "summary", "title", "tweet"),
)

_WORDS_IN_PROSE = 4
_WORDS_IN_A_DATE = 5
_LETTERS_IN_A_WORD = 3  # of a script that has no spaces
_WORD = re.compile(r"[^\W\d_]+")
_YEAR_OR_TIME = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|\d:\d\d")


def is_value(cell: str) -> bool:
    """A number, or a date in any language."""
    if len(cell) > 80:
        return False
    dated = _YEAR_OR_TIME.search(cell) and len(re.findall(r"\d+", cell)) > 1
    is_date = dated and len(_WORD.findall(cell)) <= _WORDS_IN_A_DATE
    return bool(is_date or (any(map(str.isdigit, cell)) and not _WORD.search(cell)))


def is_prose(cells: Iterable[object]) -> bool:
    """Whether a column holds sentences."""
    texts = [cell[:1000] for cell in cells if isinstance(cell, str) and cell.strip()]
    if not texts or mean(map(is_value, texts)) > 0.9:
        return False
    return mean(map(_words, texts)) >= _WORDS_IN_PROSE


def names_text(cell: str) -> bool:
    """Whether a cell reads like the name of a column of texts, as "Customer feedback" does."""
    words = _WORD.findall(cell)
    known = (*TEXT_COLUMNS, *OTHER_TEXT_COLUMNS)
    return len(words) < _WORDS_IN_PROSE and find_column(words[-1:], known) is not None


def _words(text: str) -> float:
    return max(len(text.split()), sum(ord(one) > 0x2E7F for one in text) / _LETTERS_IN_A_WORD)
