"""The default method: query, smooth and fine-tune, each as far as the index can be trusted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from wcs_retrieval.arrays import Floats, unit_length
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.index import Index
from wcs_retrieval.labels import Labels
from wcs_retrieval.matches import Matches, read_matches
from wcs_retrieval.pairs import Pairs
from wcs_retrieval.probes import spread
from wcs_retrieval.progress import log
from wcs_retrieval.search import nearest_pages
from wcs_retrieval.store import VectorStore
from wcs_retrieval.training.contrastive import Positive, fine_tune
from wcs_retrieval.training.draft import Draft, summarise
from wcs_retrieval.training.kinds import Kinds, are_kinds, learn_kinds
from wcs_retrieval.training.names import (
    MENTION_WEIGHT,
    head_without_index,
    name_vectors,
    plain_head,
    vectors_by_template,
)
from wcs_retrieval.training.topics import Topics

_SAMPLE, _QUICK_SAMPLE = 100_000, 32_768
_KINDS_TEST_SAMPLE, _KINDS_SAMPLE = 8000, 25_000
_PAGES, _QUICK_PAGES = 6000, 1000
_MIN_PAGES_PER_LABEL = 10
# In a small index, a label's thousandth page is about something else.
_MAX_SHARE_OF_INDEX = 0.1
_DISTINCT_ENOUGH_TO_TUNE = 0.8
_CATEGORIES = 4096
_BATCH_SIZE = 64
_LEARNING_RATE = 3e-5
_LAYERS = 3


def train_default(
    encoder: Encoder, labels: Labels, index: Index, templates: Sequence[str], quick: bool, seed: int
) -> Draft:
    by_template = vectors_by_template(encoder, labels, templates)
    terms = unit_length(by_template.mean(0))
    unit = spread(index.manifest.encoder)
    with index.connect() as store:
        page_count = store.count()
        sample = store.ids(_QUICK_SAMPLE if quick else _SAMPLE)
        pages = store.vectors(sample)
        topics = Topics.of(pages, unit, seed)
        distinctness = topics.distinctness(terms, labels.owners)
        trust = distinctness * topics.fineness
        widened = topics.widen(terms, trust)
        kinds = _find_kinds(encoder, labels, store, sample, pages, unit) if trust else None
        budget = min(_QUICK_PAGES if quick else _PAGES, _MAX_SHARE_OF_INDEX * page_count)
        top = max(_MIN_PAGES_PER_LABEL, int(budget) // len(labels.names))
        hits = nearest_pages(store, kinds.weights if kinds else widened, labels.owners, top)
        matches = read_matches(store, hits, labels)
        summary = summarise(store, labels, hits, matches, terms, unit)
    log.info(f"Leaning {trust:.0%} on the index, by its size and how it tells these labels apart.")
    losses = []
    worth_tuning = not quick and distinctness >= _DISTINCT_ENOUGH_TO_TUNE
    if worth_tuning and (positives := _balanced_positives(matches)):
        losses = fine_tune(
            encoder,
            positives,
            labels.prompts(templates[0]),
            labels.owners,
            batch_size=_BATCH_SIZE,
            learning_rate=_LEARNING_RATE * trust,
            layers=_LAYERS,
            seed=seed,
        )
    if trust:
        # Fine-tuning moves the labels towards their pages, which is what widening stands in for.
        terms = name_vectors(encoder, labels, templates) if losses else widened
        head = topics.smooth(plain_head(labels, terms, unit, MENTION_WEIGHT * (1 - trust)), trust)
    else:
        head = head_without_index(encoder, labels, templates, by_template, unit)
    head = replace(kinds.blend(head) if kinds else head, categories=summary.category_vectors)
    return Draft(encoder, head, summary.labels, page_count, losses, summary.warnings, trust)


def _find_kinds(
    encoder: Encoder, labels: Labels, store: VectorStore, ids: list[int], pages: Floats, unit: float
) -> Kinds | None:
    categories = [page["categories"] for page in store.payloads(ids[:_KINDS_TEST_SAMPLE])]
    if not are_kinds(labels, categories):
        return None
    log.info("The labels name kinds of thing, so texts are sorted by what their subject is.")
    more = store.payloads(ids[_KINDS_TEST_SAMPLE:_KINDS_SAMPLE])
    categories += [page["categories"] for page in more]
    return learn_kinds(encoder, labels, pages[:_KINDS_SAMPLE], categories, unit)


def _balanced_positives(matches: Matches) -> list[Positive]:
    """Each label's best supported categories, up to an equal share."""
    share = max(1, _CATEGORIES // len(matches))
    taken: Counter[int] = Counter()
    positives = []
    for category, label in Pairs().add(matches.values()).positives().items():
        taken[label] += 1
        if taken[label] <= share:
            positives.append((category, label))
    return positives
