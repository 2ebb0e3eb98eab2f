"""A table of texts, with the classifier's decisions added as new columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO

from more_itertools import chunked

from wcs_retrieval.apply.journal import resumed
from wcs_retrieval.apply.summary import EMPTY, UNFITTING, UNREADABLE, UNSURE, Summary
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.model.classifier import Classifier
from wcs_retrieval.model.decision import Decision
from wcs_retrieval.tables.table import Placed, Table, find_column, free_name
from wcs_retrieval.tables.texts import Texts
from wcs_retrieval.tables.writing import check_writable, infer_schema

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Request:
    top_k: int = 1
    allow_none: bool = False
    min_score: float = 0
    multi_label: bool = False
    explain: bool = False
    any_language: bool = False
    column: str | None = None

    def __post_init__(self) -> None:
        if self.multi_label and self.top_k > 1:
            raise WcsError("--multi-label lists every label that applies, so leave out --top-k.")
        if self.column is not None and not self.column.strip():
            raise WcsError("--column needs a name.")


@dataclass(frozen=True)
class Cells:
    """A request's new columns and their cells, whatever the texts come from."""

    classifier: Classifier
    request: Request

    @property
    def labels(self) -> list[str]:
        """All that a text may get."""
        fallbacks = self.classifier.parents.values() if self.request.min_score else ()
        return [*dict.fromkeys([*self.classifier.labels, *fallbacks])]

    @property
    def job(self) -> str:
        """The same only where the results are."""
        options = {name: value for name, value in vars(self.request).items() if value}
        return f"{options} {self.classifier.manifest.model_dump_json()}"

    def columns(self, taken: Sequence[str] = ()) -> dict[str, str]:
        """Each new column's name, and what it holds."""
        return _new_columns(list(taken), self.request, self._ranks, bool(self.classifier.parents))

    def of(self, texts: Iterable[str], total: int | None = None) -> Iterator[Any]:
        """For each text: its cells, the labels that count in a summary, and why it has none."""
        ranks, parents = self._ranks, self.classifier.parents
        for decision in self.classifier.decide_quietly(texts, self.request.any_language, total):
            yield _result(decision, self.request, ranks, parents)

    def schema(self, table: Table) -> "pa.Schema":
        """Arrow's, for the table's columns and then the new ones."""
        import pyarrow as pa

        schema = table.schema or infer_schema(table)
        for column, field in self.columns(table.columns).items():
            kind = pa.float64() if field.startswith("score") else pa.string()
            listed = self.request.multi_label or field in ("reasons", "categories")
            schema = schema.append(pa.field(column, pa.list_(kind) if listed else kind))
        return schema

    @property
    def _ranks(self) -> int:
        return min(self.request.top_k, len(self.classifier.labels))


def label_table(
    classifier: Classifier,
    texts: Texts,
    request: Request,
    file_format: str | None = None,
    journal: BinaryIO | None = None,
) -> tuple[Table, Summary]:
    """The table as `file_format` needs it. The summary fills up as the table's rows are read."""
    cells, table = Cells(classifier, request), texts.table
    total = check_writable(table, file_format)
    summary, fields = Summary(texts, cells.labels), cells.columns(table.columns)

    def work(left: Iterator[str], done: int) -> Iterator[Any]:
        return cells.of(left, total - done)

    def rows() -> Iterator[Placed]:
        chunks = chunked(texts, classifier.encoder.texts_at_once)
        results = resumed(journal, cells.job, chunks, work) if journal else work(iter(texts), 0)
        for (place, row), (values, labels, reason) in zip(table.placed(), results, strict=True):
            summary.add(labels, reason)
            yield place, row | dict(zip(fields, values, strict=True))

    schema = cells.schema(table) if file_format == "parquet" else None
    header = [*table.columns, *fields]
    return replace(table, header=header, placed=rows, length=total, schema=schema), summary


def _new_columns(taken: list[str], request: Request, ranks: int, nested: bool) -> dict[str, str]:
    numbers = (f"_{rank}" * (rank > 1) for rank in range(1, ranks + 1))
    fields = [name + number for number in numbers for name in ("label", "score")]
    fields += ["parent"] * nested + ["categories", "reasons"] * request.explain
    if request.column:
        columns = {request.column + f"_{one}".removeprefix("_label"): one for one in fields}
        if clash := find_column(taken, list(columns)):
            raise WcsError(f"The input has a column {clash!r} already. Give --column another name.")
        return columns
    prefix, columns = "predicted_" if find_column(taken, fields) else "", {}
    for field in fields:
        columns[free_name(prefix + field, [*taken, *columns])] = field
    return columns


def _result(
    decision: Decision, request: Request, ranks: int, parents: dict[str, str]
) -> tuple[list[object], list[str], str | None]:
    chosen = decision.applying() if request.multi_label else decision.top(ranks)
    reason = None if chosen else UNREADABLE if decision.unreadable else EMPTY
    if request.allow_none and not decision.fits:
        chosen, reason = {}, reason or UNFITTING
    if max(chosen.values(), default=1) < request.min_score:
        chosen = decision.sure(request.min_score)
        reason = None if chosen else UNSURE
    scores = [round(score, 4) for score in chosen.values()]
    values: list[object] = [list(chosen), scores]
    if not request.multi_label:
        values = [*chain(*zip(chosen, scores, strict=True)), *[None] * (2 * (ranks - len(chosen)))]
    if parents:
        above = [*dict.fromkeys(parents.get(label, label) for label in chosen)]
        values.append(above if request.multi_label else next(iter(above), None))
    if request.explain:
        reasons = [f"{name} {share:.0%}" for name, share in decision.reasons().items()]
        values += [decision.categories(), reasons] if chosen else [[], []]
    return values, list(chosen)[: None if request.multi_label else 1], reason
