"""Running wcs-ingest, and seeing what it has stored."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from wcs_ingest.cli import main
from wcs_ingest.options import Selection
from wcs_ingest.sources.corpora import CorpusNames
from wcs_ingest.sources.find import find_sources
from wcs_ingest.sources.reading import Reading
from wcs_retrieval.index import hold_index, open_index

COMMAND = [sys.executable, "-c", "from wcs_ingest.cli import main; main()"]


@dataclass
class Workspace:
    index: Path
    encoder: Path

    def run(self, *arguments, fails=False):
        arguments = [*map(str, arguments), "--index", str(self.index)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    def ingest(self, *arguments, fails=False):
        encoder = [] if "--encoder" in arguments else ["--encoder", self.encoder]
        return self.run("wikipedia", *encoder, *arguments, fails=fails).output

    def verify(self):
        return json.loads(self.run("status", "--verify", "--json").stdout)

    def beside(self, name):
        return Workspace(self.index.with_name(name), self.encoder)

    def contents(self):
        """The pages that training would see, and their vectors."""
        with hold_index(self.index) as held, held.catalog() as catalog:
            pages = {page.id: page for table, _ in catalog.read(catalog.ids()) for page in table}
        with open_index(self.index).connect() as store:
            ids = store.ids(store.count())
            for id_, shown in zip(ids, store.payloads(ids), strict=True):
                assert shown.items() <= (pages[id_].payload | {"digest": pages[id_].digest}).items()
            return [pages[id_].payload for id_ in ids], store.vectors(ids)

    def pages(self):
        return {page["title"]: page for page in self.contents()[0]}

    def assert_equals(self, other, tolerance=1e-3):
        """Batches of other sizes may change a float16's last bit."""
        (payloads, vectors), (their_payloads, their_vectors) = self.contents(), other.contents()
        assert payloads == their_payloads
        np.testing.assert_allclose(vectors, their_vectors, atol=tolerance, rtol=0)


def read_batches(*sources, bookmarks=None, **options):
    """Read in this process, with no index and no encoder."""
    selection = Selection(tuple(map(str, sources)), **options)
    found = find_sources(selection, CorpusNames([]))
    return Reading(found, 200, selection.limit, selection.part, bookmarks or {}).batches()


def payloads_of(batches):
    return [page.payload for batch in batches for page in batch.pages]


def read(*sources, **options):
    return payloads_of(read_batches(*sources, **options))
