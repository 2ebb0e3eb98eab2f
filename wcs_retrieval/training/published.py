"""WC-SBERT's second stage, as its paper and its authors' code have it."""

from dataclasses import replace

from wcs_retrieval.encoder import Encoder
from wcs_retrieval.errors import WcsError
from wcs_retrieval.index import Index
from wcs_retrieval.labels import Labels
from wcs_retrieval.matches import read_matches
from wcs_retrieval.pairs import Pairs
from wcs_retrieval.probes import spread
from wcs_retrieval.progress import log
from wcs_retrieval.search import Hits, nearest_pages
from wcs_retrieval.training.contrastive import fine_tune
from wcs_retrieval.training.draft import Draft, summarise
from wcs_retrieval.training.names import name_vectors, plain_head

_PAIRS_PER_STEP = 256
_LEARNING_RATE = 2e-5


def train_published(
    encoder: Encoder,
    labels: Labels,
    index: Index,
    template: str,
    threshold: float,
    iterations: int,
    seed: int,
) -> Draft:
    """The query uses the descriptive labels, and the pairs the bare ones."""
    if iterations < 1:
        raise WcsError("The published method needs one iteration or more.")
    unit = spread(index.manifest.encoder)
    pairs = Pairs()
    losses = []
    for iteration in range(iterations):
        terms = name_vectors(encoder, labels, [template])
        with index.connect() as store:
            hits = nearest_pages(store, terms, labels.owners, None, threshold)
            matches = read_matches(store, hits, labels)
            positives = list(pairs.add(matches.values()).positives().items())
            if not positives:
                best = nearest_pages(store, terms, labels.owners, 1)
                raise WcsError(_nothing_selected(labels, threshold, best))
            if iteration == 0:
                page_count = store.count()
                summary = summarise(store, labels, hits, matches, terms, unit)
        log.info(
            f"Iteration {iteration + 1}: {len(hits.ids):,} pages above {threshold}, "
            f"{len(positives) * len(labels.names):,} pairs so far."
        )
        losses += fine_tune(
            encoder,
            positives,
            [term.name for term in labels.terms],
            labels.owners,
            batch_size=max(8, _PAIRS_PER_STEP // len(labels.names)),
            learning_rate=_LEARNING_RATE,
            layers=None,
            seed=seed + iteration,
        )
    head = plain_head(labels, name_vectors(encoder, labels, [template]), unit, mention_weight=0)
    head = replace(head, categories=summary.category_vectors)
    return Draft(encoder, head, summary.labels, page_count, losses, summary.warnings)


def _nothing_selected(labels: Labels, threshold: float, best: Hits) -> str:
    ranked = sorted(zip(best.scores, best.labels, strict=True), reverse=True)[:20]
    scores = ", ".join(f"{labels.names[label]} {score:.2f}" for score, label in ranked)
    return (
        f"No page with a category scores above {threshold}. The best scores are: {scores}. "
        "Lower --threshold, or leave out --as-published."
    )
