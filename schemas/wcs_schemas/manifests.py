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
