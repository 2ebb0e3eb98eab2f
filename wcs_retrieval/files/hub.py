"""A labelled Hugging Face data set, as a table of texts."""

from collections.abc import Iterator, Sequence

import datasets

from wcs_retrieval.errors import WcsError, first_line
from wcs_retrieval.files.tables import Row, Table
from wcs_retrieval.files.texts import Texts, require_column


def read_hub_texts(
    name: str, split: str, text_columns: Sequence[str], label_columns: Sequence[str]
) -> tuple[Texts, str]:
    """The texts, which by default join every other string column, and the label column."""
    try:
        data = datasets.load_dataset(name, split=split)
    except Exception as error:  # The hub client's HTTP library has errors of its own.
        raise WcsError(
            f"Cannot read the {split!r} split of {name} ({first_line(error)}). "
            "Check the name, --split and the connection."
        ) from error
    features = data.features
    classes = [key for key in features if isinstance(features[key], datasets.ClassLabel)]

    def rows() -> Iterator[Row]:
        for row in data:
            # A hidden label is -1.
            yield row | {key: [*features[key].names, None][row[key]] for key in classes}

    table = Table(list(features), rows)
    label = require_column(table, label_columns, name, "--label-column")
    named = [require_column(table, [column], name, "--text-column") for column in text_columns]
    strings = [key for key in features if features[key] == datasets.Value("string")]
    return Texts(table, named or [key for key in strings if key != label]), label
