"""Notes, list marks and descriptions. A form that is ambiguous counts only if every line has it."""

import re

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.progress import log
from wcs_retrieval.labels.entries import NAME_TITLE, Entry

# Not the one in `<=`, `!=`, `=>` or `Stars = 5`, each of which is part of a name.
EQUALS = re.compile(r"(?<![<>!=])=(?![<>=]|\W*\d[\d\W]*$)")

_NOTE = re.compile(r"#+\s(?!of\s)")
_BULLET = re.compile(r"[-*\u2022]\s+")
_NUMBER = re.compile(r"(\d{1,6})[.)]\s+(.*)", re.DOTALL)
_DESCRIBED = re.compile(r"(.+?)(?::\s|\s-{1,2}\s|\s[\u2013\u2014]\s|\u2014|\t)\s*(\S.*)")


def plain_entries(entries: list[Entry], where: str) -> list[Entry]:
    for note in (entry for entry in entries if _NOTE.match(entry.text)):
        log.info(f"{where}, line {note.line} is a note, and no label: {note.text[:60]!r}")
    entries = [entry for entry in entries if not _NOTE.match(entry.text)]
    if entries and _is_heading(first := entries[0], entries[1:]):
        raise WcsError(
            f"{where}, line {first.line}: {first.text!r} looks like a heading. Remove it or, if "
            f"it is a label, write `{first.text} = {first.text}`."
        )
    entries = [
        entry._replace(text=entry.text[mark.end() :])
        if (mark := _BULLET.match(entry.text))
        else entry
        for entry in entries
    ]
    entries = _with_descriptions(_without_numbers(entries) or entries)
    _refuse_twins(entries, where)
    return entries


def _refuse_twins(entries: list[Entry], where: str) -> None:
    """They may be one label listed twice. If they are two, a number will not tell them apart."""
    seen: dict[str, str] = {}
    for entry in entries:
        mark = None if entry.description else _NUMBER.match(entry.text)
        if mark and (other := seen.setdefault(mark[2].casefold(), entry.text)) != entry.text:
            raise WcsError(
                f"{where}: {other!r} and {entry.text!r} differ only in their numbers. If they "
                f"are two labels, say what each means, as in `{other} = a longer name`."
            )


def _is_heading(first: Entry, rest: list[Entry]) -> bool:
    if EQUALS.search(first.text) or first.description:
        return False
    if NAME_TITLE.fullmatch(first.text) or first.text.endswith(":"):
        return True
    is_list = all(_BULLET.match(entry.text) for entry in rest) or _without_numbers(rest)
    return bool(
        rest[1:] and is_list and not (_BULLET.match(first.text) or _NUMBER.match(first.text))
    )


def _without_numbers(entries: list[Entry]) -> list[Entry] | None:
    """None unless the numbers only count the lines: in `2. Bundesliga` it is part of the name."""
    marks = [mark for entry in entries if (mark := _NUMBER.match(entry.text))]
    numbers = [int(mark[1]) for mark in marks]
    names = {EQUALS.split(mark[2])[0].strip().casefold() for mark in marks}
    if len(names) < len(entries) or numbers != sorted(numbers):
        return None
    return [entry._replace(text=mark[2]) for entry, mark in zip(entries, marks, strict=True)]


def _with_descriptions(entries: list[Entry]) -> list[Entry]:
    plain = (one.text for one in entries if not (one.description or EQUALS.search(one.text)))
    parts = [found for text in plain if (found := _DESCRIBED.fullmatch(text))]
    # `Billing: late` beside `Billing: wrong` is two names, and not two descriptions of one.
    if len({found[1].strip().casefold() for found in parts}) < max(2, len(entries)):
        return entries
    pairs = zip(entries, parts, strict=True)
    return [Entry(entry.line, found[1].strip("* "), found[2]) for entry, found in pairs]
