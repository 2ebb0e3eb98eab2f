"""Hugging Face data sets, with class numbers turned into their names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.tables.table import Row, Table, numbered

HUB = "hf://"
_BATCH_ROWS = 1024


def read_hub(name: str, subset: str | None, split: str, streaming: bool) -> Table:
    dataset = load_dataset(name, subset, split, streaming)
    features, sizes = dataset.features, dataset.info.splits or {}
    classes = {
        column: [*names, None]  # A hidden label is -1.
        for column, feature in (features or {}).items()
        if (names := getattr(getattr(feature, "feature", feature), "names", None))
    }

    def rows() -> Iterator[Row]:
        with _reporting(name):
            for batch in dataset.with_format("arrow").iter(_BATCH_ROWS):
                for row in batch.to_pylist():
                    yield row | {key: _named(row[key], names) for key, names in classes.items()}

    length = sizes[split].num_examples if split in sizes else None
    schema = features and features.arrow_schema
    return Table(features and list(features), lambda: numbered(rows()), length, schema)


def load_dataset(name: str, subset: str | None, split: str, streaming: bool) -> Any:
    import datasets

    with _reporting(name):
        return datasets.load_dataset(name, subset, split=split, streaming=streaming)


def _named(code: Any, names: list[str | None]) -> Any:
    if isinstance(code, list):
        return [_named(one, names) for one in code]
    return None if code is None else names[code]


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # From datasets, the hub client, its HTTP library or Arrow.
        raise WcsError(
            f"Cannot read the data set {name} ({first_line(error)}). "
            "Check the name, --subset, --split and the connection, and run the command again."
        ) from error
