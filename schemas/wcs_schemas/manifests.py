"""The JSON records that describe an index and a model, and their format versions."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

INDEX_FORMAT = 1
MODEL_FORMAT = 2

INDEX_MANIFEST = "index.json"
CATALOG_FILE = "catalog.duckdb"
SHARD_FOLDER = "vectors"

MODEL_MANIFEST = "classifier.json"
HEAD_FILE = "head.safetensors"
JUDGE_FOLDER = "judge"
CARD_FILE, REPORT_FILE = "README.md", "report.html"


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
    takes_the_rest: bool = False  # the texts that fit no other label
    parents: list[str] = []  # of a nested label, the nearest first
    pages: list[str] = []
    categories: list[str] = []
    best_score: float | None = None
    rival: str | None = None
    overlap: float | None = None  # how alike it and its rival are, from 0 to 1
    vocabulary: list[str] = []


class Calibration(BaseModel, frozen=True):
    """How a text's closeness to each label becomes probabilities and choices."""

    scale: float
    none_below: float | None = None
    applies_above: float | None = None
    # A further label applies if it has this share of the likeliest's probability, or if it
    # clears `applies_above` by this share of what the closest label does.
    nearly_tied: float = 0.8
    clearance: float = 1 / 3


class Accuracy(BaseModel, frozen=True):
    """Measured on `count` examples that were held out in turn, with a 95% interval."""

    share: float
    low: float
    high: float
    count: int
    before_spreading: bool = False  # the model went on to learn from unlabelled texts


class Doubt(BaseModel, frozen=True):
    """An example that looks mislabelled. The model travels, so it holds none of the text."""

    place: str
    given: str
    likelier: str
    score: float


class ModelManifest(Versioned, frozen=True):
    format_version: int = MODEL_FORMAT
    method: str
    base_encoder: str
    judge: str | None = None
    max_tokens: int
    windows: int = 8
    seed: int
    labels: list[LabelRecord]
    calibration: Calibration = Field(validation_alias=AliasChoices("calibration", "head"))
    scorers: list[dict[str, Any]] = []  # each one's kind and settings; HEAD_FILE has its arrays
    files: dict[str, str] = {}  # the XXH3 checksum of each file that predictions depend on
    recipe: list[dict[str, Any]] = []  # each training step's name and constants
    index_pages: int = 0
    unlabelled_texts: int = 0
    examples: int = 0
    accuracy: Accuracy | None = None
    doubts: list[Doubt] = []
    losses: list[float] = []
    warnings: list[str] = []

    def owners(self) -> list[int]:
        """The label of each term."""
        return [number for number, label in enumerate(self.labels) for _ in label.matched_by]
