"""Labelling a collection's points: into their payloads, or into a table."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
import xxhash
from more_itertools import chunked
from threadpoolctl import threadpool_limits

from wcs_retrieval.apply.collection.fields import Labelling, Place, claim, earlier_labelling
from wcs_retrieval.apply.collection.texts import TextFields, find_text
from wcs_retrieval.apply.collection.vectors import StoredVectors, matching_vector
from wcs_retrieval.apply.journal import resumed
from wcs_retrieval.apply.summary import EMPTY, Summary
from wcs_retrieval.apply.table import Cells, Request
from wcs_retrieval.base.errors import counted
from wcs_retrieval.base.progress import log
from wcs_retrieval.base.threads import DaemonThreads
from wcs_retrieval.index import Filter, Point, Points
from wcs_retrieval.model import Classifier
from wcs_retrieval.tables.table import Placed, Table
from wcs_retrieval.tables.writing import check_writable

# Points with the same values are written by one operation, which is many times as fast.
_DECIMALS = 2
_POINTS_PER_WRITE = 32_768
_SECONDS_PER_WRITE = 5  # about what a kill can lose


@dataclass
class _Reading:
    """The points in chunks. While a chunk is the latest, `classifier` knows its vectors."""

    points: Points
    fields: TextFields
    classifier: Classifier
    where: Filter | None = None
    also: Sequence[str] = ()  # keys to read besides the text's

    def __post_init__(self) -> None:
        sample = self.points.sample(self.fields.keys, self.where)
        self._vector = matching_vector(self.classifier, {self.fields.of(p): p for p in sample})
        self._stored = StoredVectors(self.classifier.encoder)
        self.classifier = replace(self.classifier, encoder=self._stored)
        self.latest: list[Point] = []

    def texts(self) -> Iterator[list[str]]:
        name = self._vector
        read = self.points.read([*self.fields.keys, *self.also], name, self.where)
        chunks = chunked(read, self._stored.texts_at_once)
        with closing(DaemonThreads(1)) as thread:
            upcoming = thread.submit(next, chunks, [])
            while chunk := upcoming.result():
                upcoming = thread.submit(next, chunks, [])
                self.latest, texts = chunk, list(map(self.fields.of, chunk))
                self._stored.known = {
                    text: point.vectors[name]
                    for text, point in zip(texts, chunk, strict=True)
                    if name is not None and name in point.vectors
                }
                yield texts

    def paired(self, results: Iterable[Any]) -> Iterator[tuple[Point, Any]]:
        """`results` has an item for each text, and reads no further ahead than it must."""
        for chunk in chunked(results, self._stored.texts_at_once):
            yield from zip(self.latest, chunk, strict=True)


def label_points(
    classifier: Classifier,
    points: Points,
    text_fields: Sequence[str],
    request: Request,
    relabel: bool = False,
) -> Summary:
    """Write the results into the payloads of the points that have none yet."""
    column = request.column or "label"
    request = replace(request, column=None if column == "label" else column)
    place, earlier = Place.of(column), earlier_labelling(points, column)
    fields = find_text(points, text_fields or (earlier.text_fields if earlier else ()))
    cells = Cells(classifier, request)
    columns = cells.columns()
    labelling = Labelling(
        fields=list(columns),
        text_fields=list(fields.paths),
        labels=cells.labels,
        job=xxhash.xxh3_64_hexdigest(cells.job.encode()),
    )
    claim(points, labelling, [one for one in columns if "score" in columns[one]], relabel)
    total, summary = points.count(labelling.waiting), Summary(fields.texts(points), cells.labels)
    if done := points.count(labelling.done):
        log.info(f"Leaving the {counted(done, 'point')} that an earlier run finished.")
    reading = _Reading(
        points, fields, classifier, labelling.waiting, [place.parent] * bool(place.parent)
    )
    results = Cells(reading.classifier, request).of(chain.from_iterable(reading.texts()), total)

    def labelled() -> Iterator[tuple[Point, list[Any]]]:
        for point, (values, labels, reason) in reading.paired(results):
            summary.add(labels, reason)
            if reason != EMPTY:  # It may get a text later.
                place.holder(point)
                yield point, values

    # NumPy's idle threads would spin on the cores that reading and writing need.
    with threadpool_limits(1, "blas"):
        _write(points, labelling, place, labelled())
    return summary


def _write(
    points: Points, labelling: Labelling, place: Place, results: Iterator[tuple[Point, list[Any]]]
) -> None:
    names = [path.rpartition(".")[2] for path in labelling.fields]

    def filled(values: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
        return (pair for pair in zip(names, values, strict=True) if pair[1] not in (None, ()))

    def send(groups: dict[tuple[Any, ...], list[Any]]) -> None:
        # Qdrant keeps no nulls, so a score of 0 is what shows that a point got no label.
        changes = [({names[1]: 0} | dict(filled(values)), ids) for values, ids in groups.items()]
        points.add(changes, place.parent, labelling.waiting)

    with closing(DaemonThreads(1)) as thread:
        writing = thread.submit(send, {})
        while groups := _next_groups(results):
            writing.result()
            writing = thread.submit(send, groups)
        writing.result()


def _next_groups(results: Iterator[tuple[Point, list[Any]]]) -> dict[tuple[Any, ...], list[Any]]:
    groups = defaultdict[tuple[Any, ...], list[Any]](list)
    deadline = time.monotonic() + _SECONDS_PER_WRITE
    for count, (point, values) in enumerate(results, 1):
        groups[_rounded(values)].append(point.id)
        if count == _POINTS_PER_WRITE or time.monotonic() > deadline:
            break
    return groups


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_rounded, value))
    return round(value, _DECIMALS) if isinstance(value, float) else value


def points_table(
    classifier: Classifier,
    points: Points,
    text_fields: Sequence[str],
    request: Request,
    file_format: str,
    journal: BinaryIO,
) -> tuple[Table, Summary]:
    """Each point's id, text and results. The summary fills up as the rows are read."""
    fields = find_text(points, text_fields)
    source = fields.texts(points)
    total = check_writable(source.table, file_format) if file_format == "xlsx" else points.count()
    reading = _Reading(points, fields, classifier)
    cells = Cells(reading.classifier, request)
    summary, columns = Summary(source, cells.labels), cells.columns(source.table.columns)

    def rows() -> Iterator[Placed]:
        results = resumed(
            journal, cells.job, reading.texts(), lambda left, n: cells.of(left, total - n)
        )
        for point, (values, labels, reason) in reading.paired(results):
            summary.add(labels, reason)
            id_ = str(point.id) if file_format in ("parquet", "xlsx") else point.id
            row = {fields.id_column: id_, **fields.cells(point)}
            yield f"point {point.id}", row | dict(zip(columns, values, strict=True))

    kinds = pa.schema(dict.fromkeys(source.table.columns, pa.string()))
    strings = Table(source.table.columns, lambda: iter(()), schema=kinds)
    schema = cells.schema(strings) if file_format == "parquet" else None
    return Table([*source.table.columns, *columns], rows, total, schema), summary
