"""A trained classifier, and its model folder."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from wcs_retrieval.arrays import Floats, softmax
from wcs_retrieval.chunking import chunks
from wcs_retrieval.decision import Decision
from wcs_retrieval.encoder import Encoder
from wcs_retrieval.errors import WcsError
from wcs_retrieval.files.atomic import atomic_folder
from wcs_retrieval.files.texts import as_text
from wcs_retrieval.head import Head
from wcs_retrieval.language import check_language
from wcs_retrieval.manifests import parse_record
from wcs_retrieval.progress import progress_bar
from wcs_retrieval.settings import AUTOMATIC, DEFAULT_MODEL, MAX_WINDOWS, Hardware
from wcs_schemas.manifests import HEAD_FILE, MODEL_MANIFEST, ModelManifest

_CPU_CHUNK, _ACCELERATOR_CHUNK = 512, 8192


@dataclass(frozen=True, repr=False, eq=False)
class Classifier:
    """Texts may be any iterable: a list, a pandas column, a batch in `datasets.map`."""

    encoder: Encoder
    head: Head
    manifest: ModelManifest

    def __repr__(self) -> str:
        return f"<Classifier for {len(self.labels)} labels, {self.manifest.method}>"

    @cached_property
    def labels(self) -> list[str]:
        """In the order that the user wrote them."""
        return [label.name for label in self.manifest.labels]

    @property
    def classes_(self) -> NDArray[np.object_]:
        """The labels, sorted: scikit-learn's metrics assume that order of probabilities."""
        return np.array(sorted(self.labels), object)

    def predict(
        self, texts: Iterable[object], *, allow_none: bool = False, any_language: bool = False
    ) -> list[str | None]:
        """Each text's label. None for an empty text and, if allowed, for one that fits none."""
        return [
            None if allow_none and not decision.fits else next(iter(decision.top()), None)
            for decision in self.decide(texts, any_language=any_language)
        ]

    def predict_proba(self, texts: Iterable[object], *, any_language: bool = False) -> Floats:
        """A row for each text and a column for each of `classes_`. An empty text's row is NaN."""
        rows = [one.probabilities for one in self.decide(texts, any_language=any_language)]
        return np.reshape(rows, (len(rows), len(self.labels)))[:, np.argsort(self.labels)]

    def decide(
        self, texts: Iterable[object], *, any_language: bool = False, total: int | None = None
    ) -> Iterator[Decision]:
        """A stream of decisions, with runners-up, further labels and explanations.

        `total` is the number of texts, for the progress bar.
        """
        size = _CPU_CHUNK if self.encoder.device.type == "cpu" else _ACCELERATOR_CHUNK
        with progress_bar("Classifying", total, "texts") as bar:
            for chunk in chunks(as_texts(texts), size):
                if not any_language and any(chunk):
                    check_language(chunk, self.encoder.network.tokenizer)
                    any_language = True
                vectors = self.encoder.embed(chunk, windows=MAX_WINDOWS, advance=bar.update)
                closeness = self.head.closeness(vectors, chunk)
                probabilities = softmax(self.head.logits(vectors, closeness).astype(float))
                probabilities[[not text for text in chunk]] = np.nan
                for row in zip(chunk, probabilities, closeness, vectors, strict=True):
                    yield Decision(*row, self)

    def save(self, folder: str | Path = DEFAULT_MODEL) -> None:
        """Write a self-contained model folder, replacing only an earlier model's."""
        from wcs_retrieval.reports import write_model_reports

        with atomic_folder(Path(folder), MODEL_MANIFEST) as staged:
            self.encoder.save(staged)
            self.head.save(staged / HEAD_FILE)
            manifest = self.manifest.model_dump_json(indent=2)
            (staged / MODEL_MANIFEST).write_text(manifest, encoding="utf-8")
            write_model_reports(self.manifest, staged)


def as_texts(texts: Iterable[object]) -> Iterator[str]:
    # Iterating over these gives letters or column names, which would be classified in silence.
    if isinstance(texts, str | bytes | dict) or hasattr(texts, "columns"):
        raise WcsError(f"Pass a list or a column of texts, not one {type(texts).__name__}.")
    return map(as_text, texts)


def load(folder: str | Path = DEFAULT_MODEL, hardware: Hardware = AUTOMATIC) -> Classifier:
    """Load a model folder that `wcs-train` or `Classifier.save` wrote."""
    path = Path(folder) / MODEL_MANIFEST
    if not path.is_file():
        raise WcsError(
            f"There is no model at {folder}. Train one with `wcs-train --labels FILE`, "
            "or name yours with --model."
        )
    manifest = parse_record(ModelManifest, path.read_bytes(), path)
    try:
        head = Head.load(path.with_name(HEAD_FILE), manifest.head)
    except (OSError, SafetensorError) as error:
        raise WcsError(f"{folder} is damaged ({error}). Train it again.") from error
    return Classifier(Encoder(str(folder), hardware, manifest.max_tokens), head, manifest)
