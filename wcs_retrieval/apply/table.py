"""A table of texts, with the classifier's decisions added as new columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.model.classifier import Classifier
from wcs_retrieval.model.decision import Decision
from wcs_retrieval.tables.table import Placed, Table, find_column, free_name
from wcs_retrieval.tables.texts import Texts
from wcs_retrieval.tables.writing import infer_schema

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Request:
    top_k: int = 1
    allow_none: bool = False
    multi_label: bool = False
    explain: bool = False
    any_language: bool = False


def label_table(classifier: Classifier, texts: Texts, request: Request, typed: bool) -> Table:
    """`typed` asks for a schema, as Parquet needs."""
    if request.multi_label and request.top_k > 1:
        raise WcsError("--multi-label lists every label that applies, so leave out --top-k.")
    table = texts.table
    # Counting reads every row, so a bad one is reported before the slow work starts.
    total = sum(1 for _ in table.rows())
    ranks = range(1, min(request.top_k, len(classifier.labels)) + 1)
    fields = [name + f"_{rank}" * (rank > 1) for rank in ranks for name in ("label", "score")]
    fields += ["categories"] * request.explain
    prefix = "predicted_" if find_column(table.columns, fields) else ""
    columns = list(table.columns)
    for field in fields:
        columns.append(free_name(prefix + field, columns))
    added = columns[len(table.columns) :]

    def rows() -> Iterator[Placed]:
        decisions = classifier.decide(texts, any_language=request.any_language, total=total)
        for (place, row), decision in zip(table.placed(), decisions, strict=True):
            values = _values(decision, request, len(ranks))
            yield place, row | dict(zip(added, values, strict=True))

    schema = _schema(table, dict(zip(added, fields, strict=True)), request) if typed else None
    return Table(columns, rows, total, schema, table.from_windows)


def _values(decision: Decision, request: Request, ranks: int) -> list[object]:
    chosen = decision.applying() if request.multi_label else decision.top(ranks)
    if request.allow_none and not decision.fits:
        chosen = {}
    scores = [round(score, 4) for score in chosen.values()]
    values: list[object] = [list(chosen), scores]
    if not request.multi_label:
        values = [*chain.from_iterable(zip(chosen, scores, strict=True))] or [None, None] * ranks
    if request.explain:
        values.append(decision.categories() if chosen else [])
    return values


def _schema(table: Table, fields: dict[str, str], request: Request) -> "pa.Schema":
    import pyarrow as pa

    schema = table.schema or infer_schema(table)
    for column, field in fields.items():
        kind = pa.float64() if field.startswith("score") else pa.string()
        listed = request.multi_label or field == "categories"
        schema = schema.append(pa.field(column, pa.list_(kind) if listed else kind))
    return schema
