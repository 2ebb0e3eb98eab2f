"""From what the user typed to the sources that it means."""

import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from urllib.parse import urljoin

from wcs_ingest.options import Columns, Selection
from wcs_ingest.sources.corpora import CorpusNames
from wcs_ingest.sources.download import Download, is_url, shown
from wcs_ingest.sources.hub import HubSource, PaperSource
from wcs_ingest.sources.mediawiki import XmlSource
from wcs_ingest.sources.reading import Source
from wcs_ingest.sources.tables import TableSource
from wcs_ingest.sources.vectors import WithVectors
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.progress import log
from wcs_retrieval.tables.hub import HUB
from wcs_retrieval.tables.reading import is_table, refuse_unused

# Also as in enwiki-latest-pages-articles1.xml-p1p41242.bz2.
_XML_NAME = re.compile(r"\.xml(-p\d+p\d+)?(\.(bz2|gz|xz))?$", re.IGNORECASE)
_LIST_OF_SHARDS = "SHA256SUMS"
_MAX_LIST_BYTES = 1 << 20
# The export opens with its longest articles, so its first bytes forecast far too few.
_ENGLISH_ARTICLES = 6_500_000


def find_sources(selection: Selection, corpora: CorpusNames) -> list[Source]:
    if not re.fullmatch(r"[a-z]+([-_][a-z]+)*", selection.language or "en"):
        raise WcsError(f"{selection.language!r} is not a Wikipedia's code, such as en or de.")
    if selection.paper and (selection.sources or selection.language not in (None, "en")):
        raise WcsError("--paper reads English pages of its own. Leave out SOURCE and --language.")
    sources = [source for name in selection.sources for source in _named(name, selection, corpora)]
    if not sources:
        sources = [PaperSource(selection) if selection.paper else _official(selection)]
        taking = f"the first {selection.limit:,} articles" if selection.limit else "every article"
        log.info(f"Taking {taking} of {sources[0].name}; --limit and --all change that.")
    if not any(isinstance(source, TableSource) for source in sources):
        refuse_unused(selection.file_options, (), sources[0].name)
    if selection.columns != Columns() and all(isinstance(one, XmlSource) for one in sources):
        raise WcsError("An XML export has no columns. Leave out the options that name them.")
    if embeddings := selection.embeddings:
        return [
            source
            if isinstance(source, TableSource) and source.has_vectors
            else WithVectors(source, embeddings)
            for source in sources
        ]
    return sources


def _official(selection: Selection) -> XmlSource:
    if not is_url(selection.mirror):
        raise WcsError("--mirror must start with https:// or http://.")
    wiki = (selection.language or "en").replace("-", "_") + "wiki"
    stem = f"{selection.mirror.rstrip('/')}/{wiki}/latest/{wiki}-latest-pages-articles"
    return XmlSource(
        f"{stem}-multistream.xml.bz2",  # Only this one can be resumed in the middle.
        selection.corpus,
        otherwise=f"{stem}.xml.bz2",
        expected=_ENGLISH_ARTICLES if wiki == "enwiki" else None,
    )


def _named(name: str, selection: Selection, corpora: CorpusNames) -> Iterator[Source]:
    if name.startswith(HUB):
        yield HubSource(name.replace(f"{HUB}datasets/", HUB).rstrip("/"), selection)
    elif is_url(name):
        if is_table(Path(shown(name))):
            raise WcsError(f"Only XML exports are streamed. Download {shown(name)} first.")
        urls = _shards(name) if shown(name).endswith(_LIST_OF_SHARDS) else [name]
        yield from (XmlSource(url, selection.corpus) for url in urls)
    else:
        for path in _files(Path(name), selection.embeddings):
            if selection.file_options.format or is_table(path):
                yield TableSource(path, selection.corpus or corpora.claim(path), selection)
            else:
                yield XmlSource(str(path), selection.corpus)


def _files(path: Path, embeddings: Path | None) -> list[Path]:
    if path.is_dir():
        files = [
            file
            for file in path.iterdir()
            if file.is_file()
            and not file.name.startswith((".", "~$"))
            and (_XML_NAME.search(file.name) or is_table(file))
            and not (embeddings and file.samefile(embeddings))
        ]
        if not files:
            raise WcsError(f"{path} holds no XML export and no table.")
        return sorted(files, key=lambda file: _natural(file.name))
    if not path.is_file():
        raise WcsError(f"{path} is not a file, a folder, a URL or hf://owner/name.")
    return [path]


def _shards(listing: str) -> list[str]:
    with BufferedReader(Download(listing)) as download:
        lines = download.read(_MAX_LIST_BYTES).decode(errors="replace")
    names = re.findall(r"^[0-9a-f]{64} [ *](?:\./)?([\w.-]+)\s*$", lines, re.MULTILINE)
    if not (shards := sorted(filter(_XML_NAME.search, names), key=_natural)):
        raise WcsError(f"{shown(listing)} lists no XML file.")
    return [urljoin(listing, name) for name in shards]


def _natural(name: str) -> str:
    """Sorts part 2 before part 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
