"""What an index holds for each label."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, InstanceOf, PositiveInt, SkipValidation

from wcs_retrieval.base.public import public
from wcs_retrieval.encoders.language import Languages
from wcs_retrieval.encoders.pytorch.encoder import TorchEncoder
from wcs_retrieval.index import Index, VectorStore
from wcs_retrieval.labels import Labels, LabelSource, check_template
from wcs_retrieval.labels.parsing import read_labels
from wcs_retrieval.retrieval.nearest import Hits, nearest_pages
from wcs_retrieval.settings import AUTOMATIC, PAPER_TEMPLATE, QUERY_TOP, Hardware


@dataclass(frozen=True)
class PageMatch:
    title: str
    url: str
    score: float
    categories: list[str]


Matches = dict[str, list[PageMatch]]


@public
def query(
    labels: SkipValidation[LabelSource],
    index: InstanceOf[Index],
    *,
    top: PositiveInt | None = None,
    threshold: Annotated[float, Field(ge=-1, le=1)] | None = None,
    exact: bool = False,
    template: str = PAPER_TEMPLATE,
    hardware: Hardware = AUTOMATIC,
) -> Matches:
    """Each label's pages, best first: the `top` few, or every one above `threshold`."""
    parsed = read_labels(labels)
    encoder = TorchEncoder.from_record(index.manifest.encoder, hardware)
    Languages(encoder.tokenizer).require(parsed.prompts("{}"))
    queries = encoder.embed(parsed.prompts(check_template(template)), "query")
    top = top or (QUERY_TOP if threshold is None else None)
    with index.connect() as store:
        hits = nearest_pages(store, queries, parsed.owners, top, threshold, exact)
        return read_matches(store, hits, parsed)


def read_matches(store: VectorStore, hits: Hits, labels: Labels) -> Matches:
    """Payloads are fetched only for the hits that were kept."""
    matches: Matches = {name: [] for name in labels.names}
    payloads = store.payloads(hits.ids.tolist())
    for label, score, page in zip(hits.labels, hits.scores.tolist(), payloads, strict=True):
        match = PageMatch(page["title"], page["url"], score, page["categories"])
        matches[labels.names[label]].append(match)
    return matches


def commonest_categories(pages: list[PageMatch], count: int) -> list[tuple[str, int]]:
    return Counter(name for page in pages for name in page.categories).most_common(count)
