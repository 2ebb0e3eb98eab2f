"""Reading the labels file, as people write it."""

import re
from collections.abc import Iterable
from pathlib import Path

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.text_files import open_text
from wcs_retrieval.labels import Labels, LabelSource, Term

MAX_LABELS = 5_000
MAX_TERMS = 10_000
MAX_LINE_CHARACTERS = 2_000

_QUOTED = re.compile(r'["\u201c\u201e](.*)["\u201d\u201c]')
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
_HEADING = re.compile(r"(label|topic|class|name)s?|classes|categor(y|ies)|.*:", re.IGNORECASE)
_LIST_MARK = re.compile(r"(?:[-*\u2022]|\d+[.)])\s+")
_SEPARATOR = re.compile(r"\s*[&/]\s*")
_CAMEL_CASE = re.compile(r"(?:[A-Z]{2,}|[a-z]{2,})?(?:[A-Z][a-z]+)+")
_WORD_START = re.compile(r"(?<=.)[A-Z](?=[a-z])")


def read_labels(source: LabelSource) -> Labels:
    """From a labels file's path, or from its lines."""
    if not isinstance(source, str | Path):
        return _parse(source, "The label list")
    with open_text(Path(source)) as file:
        return _parse(file, str(source))


def split_name(name: str) -> list[str]:
    """`Society & Culture` is two names and `OfficeHolder` two words; `TCP/IP` stays."""
    words = " ".join(map(_split_camel_case, name.replace("_", " ").split())) or name
    parts = _SEPARATOR.split(words)
    spaced = re.search(r"\s[&/]\s", words)
    if all(len(part) > 2 and (spaced or not part.isupper()) for part in parts):
        return parts
    return [words]


def _split_camel_case(word: str) -> str:
    if not _CAMEL_CASE.fullmatch(word):
        return word
    return _WORD_START.sub(lambda letter: f" {letter[0].lower()}", word)


def _parse(lines: Iterable[str], where: str) -> Labels:
    numbers: dict[str, int] = {}
    spellings: dict[str, str] = {}
    terms: dict[tuple[str, str | None], Term] = {}
    for line_number, line in enumerate(lines, 1):
        place = f"{where}, line {line_number}"
        name, alias = _parse_line(line, place)
        if not name:
            continue
        if not (numbers or alias) and _HEADING.fullmatch(name):
            raise WcsError(
                f"{place}: {name!r} looks like a heading. Remove it or, if it is a label, "
                f"write `{name} = {name}`."
            )
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise WcsError(f"{place}: {name!r} and {other!r} differ only in case. Keep one.")
        label = numbers.setdefault(name, len(numbers))
        if len(numbers) > MAX_LABELS or len(terms) > MAX_TERMS:
            raise WcsError(
                f"{where} is over the limit of {MAX_LABELS:,} labels or {MAX_TERMS:,} names."
            )
        for term in _terms(label, name, alias):
            terms.setdefault((f"{label} {term.name.casefold()}", term.description), term)
    if len(numbers) < 2:
        found = f"only one label, {next(iter(numbers))!r}" if numbers else "no labels"
        raise WcsError(f"{where} has {found}. Write two or more, one on each line.")
    return Labels(tuple(numbers), _without_shared(list(terms.values()), tuple(numbers), where))


def _parse_line(line: str, place: str) -> tuple[str, str]:
    if len(line) > MAX_LINE_CHARACTERS:
        raise WcsError(f"{place} is over {MAX_LINE_CHARACTERS:,} characters. Is it a label?")
    # Spreadsheets pad rows with separators, and quote a cell that holds a comma or a quote.
    line = " ".join(line.split()).strip(",; ")
    if cell := _QUOTED_CELL.fullmatch(line):
        line = cell[1].replace('""', '"')
    if line.startswith("# "):
        return "", ""
    if mark := _LIST_MARK.match(line):
        line = line[mark.end() :]
    name, equals, alias = (part.strip() for part in line.partition("="))
    if equals and not (name and alias.strip('" ')):
        raise WcsError(f"{place}: write `name = alias`, with text on both sides of the `=`.")
    quoted = _QUOTED.fullmatch(name)
    return quoted[1] if quoted else name, alias


def _terms(label: int, name: str, alias: str) -> list[Term]:
    if sentence := _QUOTED.fullmatch(alias):
        return [Term(label, " and ".join(split_name(name)), sentence[1])]
    return [Term(label, part) for part in ([alias] if alias else split_name(name))]


def _without_shared(terms: list[Term], names: tuple[str, ...], where: str) -> tuple[Term, ...]:
    """`Sports/Tennis` and `Sports/Golf` cannot be told apart by `Sports`, so those stay whole."""

    def phrase(term: Term) -> str:
        return (term.description or term.name).casefold()

    users: dict[str, set[int]] = {}
    for term in terms:
        users.setdefault(phrase(term), set()).add(term.label)
    clashing = {term.label for term in terms if len(users[phrase(term)]) > 1}
    parts = {label: split_name(names[label]) for label in clashing}
    kept: dict[str, Term] = {}
    for term in terms:
        if not term.description and term.name in parts.get(term.label, ()):
            term = Term(term.label, " / ".join(parts[term.label]))
        if (first := kept.setdefault(phrase(term), term)).label != term.label:
            raise WcsError(
                f"{where}: {names[first.label]!r} and {names[term.label]!r} are both matched by "
                f"{term.description or term.name!r}. Give one of them another alias."
            )
    return tuple(sorted(kept.values(), key=lambda term: term.label))
