"""The way in to every training method."""

import heapq
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from wcs_retrieval.classifier import Classifier, as_texts
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.errors import WcsError
from wcs_retrieval.files.atomic import check_replaceable
from wcs_retrieval.index import Index
from wcs_retrieval.labels import Labels, LabelSource, check_template, read_labels
from wcs_retrieval.language import check_language
from wcs_retrieval.probes import spread
from wcs_retrieval.progress import progress_bar
from wcs_retrieval.settings import (
    AUTOMATIC,
    DEFAULT_ENCODER,
    MAX_TRAINING_TEXTS,
    MAX_WINDOWS,
    PAPER_THRESHOLD,
    VOCABULARY_MODELS,
    Hardware,
    Method,
    VocabularyModels,
)
from wcs_retrieval.training.adapt import adapt
from wcs_retrieval.training.default import train_default
from wcs_retrieval.training.draft import Draft, bare_records
from wcs_retrieval.training.names import TEMPLATES, head_without_index, vectors_by_template
from wcs_retrieval.training.published import train_published
from wcs_retrieval.training.stages import stage_folder
from wcs_retrieval.training.wording import reword
from wcs_schemas.manifests import MODEL_MANIFEST, ModelManifest

_MAX_TEXT_CHARACTERS = 10_000


def train(
    labels: LabelSource,
    index: Index | None = None,
    *,
    texts: Iterable[object] | None = None,
    method: Method = "default",
    out: str | Path | None = None,
    template: str | None = None,
    encoder: str | None = None,
    threshold: float = PAPER_THRESHOLD,
    iterations: int = 1,
    vocabulary_models: VocabularyModels = VOCABULARY_MODELS,
    any_language: bool = False,
    seed: int = 0,
    hardware: Hardware = AUTOMATIC,
) -> Classifier:
    """Train a classifier for `labels`: a list of lines, or the path of a labels file.

    `texts` are unlabelled texts to adapt to. `encoder` serves when there is no index.
    `threshold` and `iterations` are the published method's. With `out`, the model is saved
    there, and an interrupted run of the vocabulary method resumes.
    """
    if method not in get_args(Method):
        raise WcsError(f"There is no method {method!r}. Choose from {', '.join(get_args(Method))}.")
    parsed = read_labels(labels)
    templates = (check_template(template),) if template else TEMPLATES
    if out:
        check_replaceable(Path(out), MODEL_MANIFEST)
    sample = [] if texts is None else sample_texts(texts, seed)
    with ExitStack() as stack:
        if method == "vocabulary":
            from wcs_retrieval.training.vocabulary.method import train_vocabulary

            if not sample:
                raise WcsError("The vocabulary method learns from your texts. Add --texts FILE.")
            out_or_spare = Path(out or Path(stack.enter_context(TemporaryDirectory()), "model"))
            stages = stack.enter_context(
                stage_folder(out_or_spare, parsed, sample, vocabulary_models, seed)
            )
            draft = train_vocabulary(parsed, sample, vocabulary_models, stages, seed, hardware)
        else:
            base = _base_encoder(index, encoder, hardware)
            if not any_language:
                check_language(sample, base.network.tokenizer)
            if method == "published":
                draft = train_published(
                    base, parsed, _required(index), templates[0], threshold, iterations, seed
                )
            elif index:
                draft = train_default(base, parsed, index, templates, method == "quick", seed)
            else:
                draft = _from_names(base, parsed, templates)
            if sample:
                with progress_bar("Reading texts", len(sample), "texts") as bar:
                    vectors = base.embed(sample, windows=MAX_WINDOWS, advance=bar.update)
                head = draft.head
                if method != "published" and not template and not draft.trust:
                    terms = reword(base, parsed, head.weights, sample, vectors)
                    head = replace(head, weights=terms)
                draft = replace(draft, head=adapt(head, vectors, sample))
        classifier = finish(draft, method, seed, len(sample))
        if out:
            classifier.save(out)
    return classifier


def sample_texts(texts: Iterable[object], seed: int) -> list[str]:
    """A fair sample of the distinct texts, whatever their order, in bounded memory."""
    heap: list[tuple[bytes, str]] = []
    kept: set[bytes] = set()
    for text in filter(None, as_texts(texts)):
        text = text[:_MAX_TEXT_CHARACTERS]
        key = blake2b(f"{seed} {text}".encode(errors="ignore"), digest_size=8).digest()
        if key not in kept:
            kept.add(key)
            heapq.heappush(heap, (key, text))
        if len(heap) > MAX_TRAINING_TEXTS:
            kept.remove(heapq.heappop(heap)[0])
    if not heap:
        raise WcsError("The unlabelled texts are all empty. Check the file and --text-column.")
    return [text for _, text in sorted(heap)]


def _base_encoder(index: Index | None, name: str | None, hardware: Hardware) -> Encoder:
    if not index:
        return Encoder(name or DEFAULT_ENCODER, hardware)
    if name not in (None, index.manifest.encoder.name):
        raise WcsError(
            f"The index was made with {index.manifest.encoder.name}, and training uses that. "
            "Leave out --encoder, or change the index's with `wcs-ingest reembed`."
        )
    return Encoder.from_record(index.manifest.encoder, hardware)


def _required(index: Index | None) -> Index:
    if not index:
        raise WcsError("The published method needs an index. Make one with: wcs-ingest wikipedia")
    return index


def _from_names(encoder: Encoder, labels: Labels, templates: tuple[str, ...]) -> Draft:
    by_template = vectors_by_template(encoder, labels, templates)
    head = head_without_index(encoder, labels, templates, by_template, spread(encoder.record()))
    note = "Trained with no index. One made by `wcs-ingest wikipedia` helps with broad topics."
    return Draft(encoder, head, bare_records(labels), warnings=[note])


def finish(draft: Draft, method: Method, seed: int, texts: int) -> Classifier:
    manifest = ModelManifest(
        method=method,
        base_encoder=draft.encoder.name,
        max_tokens=draft.encoder.max_tokens,
        seed=seed,
        labels=draft.labels,
        head=draft.head.settings,
        index_pages=draft.index_pages,
        unlabelled_texts=texts,
        losses=draft.losses,
        warnings=draft.warnings,
    )
    return Classifier(draft.encoder, draft.head, manifest)
