"""Naming the corpus that a page's id belongs to, so that equal ids in two never meet."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

from wcs_retrieval.files.tables import free_name
from wcs_retrieval.progress import log

_WIKIPEDIA = re.compile(r"https?://([a-z-]+)(?:\.m)?\.wikipedia\.org/")
_FINGERPRINT_BYTES = 1 << 20


def wikipedia_of(url: str) -> str | None:
    """The corpus, such as en.wikipedia.org, if `url` is on a Wikipedia."""
    match = _WIKIPEDIA.match(url)
    return f"{match[1]}.wikipedia.org" if match else None


class CorpusNames:
    """A file's corpus is named after it. An edited or moved file keeps it; a namesake does not."""

    def __init__(self, claims: Iterable[Sequence[str]]) -> None:
        self._claims = {corpus: (path, fingerprint) for corpus, path, fingerprint in claims}

    @property
    def claims(self) -> list[tuple[str, str, str]]:
        return [(corpus, *claim) for corpus, claim in self._claims.items()]

    def claim(self, file: Path) -> str:
        with file.open("rb") as content:
            digest = sha256(content.read(_FINGERPRINT_BYTES)).hexdigest()
        path, fingerprint = str(file.resolve()), f"{file.stat().st_size}:{digest}"
        edited = [name for name, claim in self._claims.items() if claim[0] == path]
        moved = [name for name, claim in self._claims.items() if claim[1] == fingerprint]
        name = next(iter(edited + moved), None) or free_name(file.stem, self._claims)
        if name not in self._claims and name != file.stem:
            log.info(
                f"{file} is a corpus of its own, {name}. If it is a new version of "
                f"{self._claims[file.stem][0]}, stop and add: --corpus {file.stem}"
            )
        self._claims[name] = (path, fingerprint)
        return name
