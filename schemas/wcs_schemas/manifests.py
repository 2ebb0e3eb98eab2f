"""The JSON records that describe an index and a model, and their format versions."""

from pydantic import BaseModel

INDEX_FORMAT = 1
MODEL_FORMAT = 1

INDEX_MANIFEST = "index.json"
CATALOG_FILE = "catalog.duckdb"
SHARD_FOLDER = "vectors"

MODEL_MANIFEST = "classifier.json"
HEAD_FILE = "head.safetensors"


class Versioned(BaseModel, frozen=True):
    format_version: int


class EncoderRecord(BaseModel, frozen=True):
    name: str
    dimension: int
    max_words: int
    max_tokens: int
    # A few texts and their vectors, which tell when weights have changed under the same name.
    probes: dict[str, list[float]]


class CollectionRecord(Versioned, frozen=True):
    """Kept in the collection, so that training needs nothing else."""

    format_version: int = INDEX_FORMAT
    encoder: EncoderRecord


class ServerLocation(BaseModel, frozen=True):
    url: str
    collection: str


class IndexManifest(CollectionRecord, frozen=True):
    server: ServerLocation | None = None


class LabelRecord(BaseModel, frozen=True):
    """A label, and what it matched in training."""

    name: str
    matched_by: list[str]
    pages: list[str] = []
    categories: list[str] = []
    best_score: float | None = None
    rival: str | None = None
    overlap: float | None = None  # the cosine between its pages' mean and its rival's
    vocabulary: list[str] = []


class HeadSettings(BaseModel, frozen=True):
    """With the arrays in HEAD_FILE, all that turns a text's vector into probabilities."""

    scale: float
    none_below: float | None = None
    applies_above: float | None = None
    neighbours: int = 0
    temperature: float = 1
    mention_weight: float = 0
    term_names: list[str] = []


class ModelManifest(Versioned, frozen=True):
    format_version: int = MODEL_FORMAT
    method: str
    base_encoder: str
    max_tokens: int
    seed: int
    labels: list[LabelRecord]
    head: HeadSettings
    index_pages: int = 0
    unlabelled_texts: int = 0
    losses: list[float] = []
    warnings: list[str] = []
