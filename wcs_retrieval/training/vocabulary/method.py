"""The whole method: vocabularies, pseudo-labels, augmentation and a BERT classifier."""

import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from torch import Tensor

from wcs_retrieval.arrays import Ints
from wcs_retrieval.chunking import chunks
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.encoder.folder import locate
from wcs_retrieval.errors import WcsError, first_line
from wcs_retrieval.files.atomic import atomic_file
from wcs_retrieval.head import Head
from wcs_retrieval.labels import Labels
from wcs_retrieval.progress import log
from wcs_retrieval.settings import Hardware, VocabularyModels
from wcs_retrieval.training.draft import Draft, bare_records
from wcs_retrieval.training.loop import CHECKPOINT_FILE, Schedule, fit
from wcs_retrieval.training.vocabulary.passages import first_texts
from wcs_retrieval.training.vocabulary.translation import back_translate
from wcs_retrieval.training.vocabulary.words import (
    MaskedModel,
    choose_pseudo_labels,
    find_occurrences,
)
from wcs_schemas.manifests import HeadSettings

Example = tuple[str, int]

_TRANSLATED = 400
_MIN_EXAMPLES, _MAX_EXAMPLES = 1600, 4000
_BATCH_SIZE = 16
_LEARNING_RATE = 4e-5
_LAYERS = 8
# The encoder's vectors have unit length, a twentieth of BERT's own. The rest of this factor
# lets the head, which starts at zero, learn faster than the encoder.
_SCALE = 50.0


def train_vocabulary(
    labels: Labels,
    texts: list[str],
    models: VocabularyModels,
    stages: Path,
    seed: int,
    hardware: Hardware,
) -> Draft:
    """`stages` is a folder for finished stages, which a later run on the same inputs reuses."""
    occurrences = find_occurrences(labels, texts)
    for name in models.translators:
        locate(name)  # A wrong name should fail now, not after half an hour.
    encoder = first_token_encoder(models.classifier, hardware)
    masked = MaskedModel(models.masked, hardware)
    vocabularies = _stage(stages / "vocabularies.json", lambda: masked.vocabularies(occurrences))
    read = first_texts(texts)
    pseudo_labels = np.array(
        _stage(
            stages / "pseudo-labels.json",
            lambda: choose_pseudo_labels(masked.position_scores(read, vocabularies)[1]).tolist(),
        )
    )
    _report(labels, pseudo_labels)
    # Most passages lack the words that labelled their text, so BERT has to learn more than those.
    examples = [
        (passage, int(label))
        for text, label in zip(read, pseudo_labels, strict=True)
        for passage in text
        if label >= 0
    ]
    if models.translators:
        chosen = list(dict.fromkeys(resample(examples, _TRANSLATED, seed)))
        originals, owners = zip(*chosen, strict=True)
        paraphrases = _stage(
            stages / "paraphrases.json",
            lambda: back_translate(originals, models.translators, hardware),
        )
        examples += [pair for pair in zip(paraphrases, owners, strict=True) if pair[0]]
    head, losses = train_classifier(encoder, examples, seed, stages / CHECKPOINT_FILE)
    records = [
        record.model_copy(update={"vocabulary": words})
        for record, words in zip(bare_records(labels), vocabularies, strict=True)
    ]
    return Draft(encoder, head, records, losses=losses)


def resample(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """About `count` examples, as many for each label. None repeats until its label's run out."""
    random = np.random.default_rng(seed)
    owners = np.array([label for _, label in examples])
    labels = np.unique(owners)
    share = -(-count // len(labels))
    rows = [np.resize(random.permutation(np.flatnonzero(owners == n)), share) for n in labels]
    return [examples[row] for row in random.permutation(np.concatenate(rows))]


def train_classifier(
    encoder: Encoder, examples: Sequence[Example], seed: int, checkpoint: Path | None = None
) -> tuple[Head, list[float]]:
    label_count = 1 + max(label for _, label in examples)
    shape = (label_count, encoder.network.dimension)
    weights = torch.zeros(shape, device=encoder.device, requires_grad=True)
    bias = torch.zeros(label_count, device=encoder.device, requires_grad=True)

    def loss_of(batch: list[Example]) -> Tensor:
        texts, wanted = zip(*batch, strict=True)
        logits = _SCALE * (encoder.forward(texts, "passage") @ weights.T + bias)
        return torch.nn.functional.cross_entropy(logits, torch.tensor(wanted).to(encoder.device))

    count = min(max(2 * len(examples), _MIN_EXAMPLES), _MAX_EXAMPLES)
    batches = list(chunks(resample(examples, count, seed), _BATCH_SIZE))
    schedule = Schedule(len(batches), _LEARNING_RATE, _LAYERS)
    losses = fit(encoder, batches, loss_of, schedule, [weights, bias], checkpoint)
    arrays = (weights.detach().cpu().numpy(), bias.detach().cpu().numpy())
    return Head(HeadSettings(scale=_SCALE), np.arange(label_count), *arrays), losses


def first_token_encoder(name: str, hardware: Hardware) -> Encoder:
    """A plain BERT model, as an encoder whose vector is that of [CLS]."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            network = Transformer(str(locate(name)), model_kwargs={"use_safetensors": True})
        except (OSError, ValueError) as error:
            raise WcsError(f"Cannot load {name} as a classifier ({first_line(error)}).") from error
        pooling = Pooling(network.get_embedding_dimension(), "cls")
        SentenceTransformer(modules=[network, pooling]).save(folder, create_model_card=False)
        encoder = Encoder(folder, hardware)
    encoder.name = name
    return encoder


def _report(labels: Labels, pseudo_labels: Ints) -> None:
    counts = np.bincount(pseudo_labels[pseudo_labels >= 0], minlength=len(labels.names))
    for name, count in zip(labels.names, counts, strict=True):
        if not count:
            raise WcsError(
                f"No text matched the vocabulary of {name!r}. Give more texts, or a commoner "
                f"word with a line like `{name} = synonym` in the labels file."
            )
    shares = ", ".join(f"{name} {n:,}" for name, n in zip(labels.names, counts, strict=True))
    log.info(f"Pseudo-labelled {counts.sum():,} of {len(pseudo_labels):,} texts: {shares}.")


def _stage(path: Path, compute: Callable[[], Any]) -> Any:
    if path.exists():
        log.info(f"Reusing the {path.stem} of an interrupted run.")
    else:
        with atomic_file(path) as staged:
            staged.write_text(json.dumps(compute()), encoding="utf-8")
    return json.loads(path.read_bytes())
