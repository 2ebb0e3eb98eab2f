"""A collection that the user already has on a server: reading its points, and adding to them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import simdjson
from more_itertools import chunked
from pydantic_core import to_json
from qdrant_client import QdrantClient, models

from wcs_retrieval.base.arrays import Floats
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.index.stores.collection import require_metadata
from wcs_retrieval.index.stores.connection import Connection, Unfinished, post_for_bytes

PointId = int | str
# Conditions and filters are written as the REST API has them.
Filter = dict[str, Any]

_POINTS_PER_READ = 512
_CHANGES_PER_REQUEST = 256
_IDS_PER_CHANGE = 1024
_LISTED = 20


class Point(NamedTuple):
    id: PointId
    payload: dict[str, Any]
    vectors: dict[str, Floats]  # the dense ones, by name; an unnamed one is ""


class Points:
    def __init__(self, url: str, name: str | None) -> None:
        self._connection, self._url = Connection(url), url
        try:
            self.name = self._resolved(name)
            self._info = self._connection.call(lambda client: client.get_collection(self.name))
        except BaseException:
            self.close()
            raise
        strict = self._info.config.strict_mode_config
        self._limits = strict if strict and strict.enabled else models.StrictModeConfigOutput()
        self._page = min(_POINTS_PER_READ, self._limits.max_query_limit or _POINTS_PER_READ)

    def __str__(self) -> str:
        return f"collection {self.name} at {self._url}"

    @property
    def notes(self) -> dict[str, Any]:
        """The collection's metadata, as it was on opening."""
        return self._info.config.metadata or {}

    def count(self, where: Filter | None = None) -> int:
        only = _filter(where)
        return self._connection.call(lambda client: client.count(self.name, only, True)).count

    def read(
        self, keys: Sequence[str] | bool, vector: str | None = None, where: Filter | None = None
    ) -> Iterator[Point]:
        """In the order of their ids, with these keys of each payload, or with all."""
        request = self._request(keys, [] if vector is None else [vector], where)
        while True:
            points, request["offset"] = self._get("points/scroll", request)
            yield from points
            if request["offset"] is None:
                return

    def sample(self, keys: Sequence[str] | bool, where: Filter | None = None) -> list[Point]:
        """A few hundred points from anywhere in the collection, with all their dense vectors."""
        request = self._request(keys, self._single_vectors(), where)
        return self._get("points/query", request | {"query": {"sample": "random"}})[0]

    def read_at_least(self, keys: Sequence[str], where: Filter) -> Iterator[Point]:
        """For a filter on fields with no index: where strict mode forbids it, all are read."""
        is_forbidden = self._limits.unindexed_filtering_retrieve is False
        return self.read(keys, None, None if is_forbidden else where)

    def keep_note(self, key: str, note: object) -> None:
        require_metadata(self._connection, self._url)
        self._connection.call(
            lambda client: client.update_collection(self.name, metadata={key: note})
        )

    def index(self, path: str, kind: str) -> None:
        if path not in self._info.payload_schema:
            schema = models.PayloadSchemaType(kind)
            self._connection.call(
                lambda client: client.create_payload_index(self.name, path, schema)
            )

    def add(
        self, changes: Sequence[tuple[Mapping[str, Any], list[PointId]]], key: str, where: Filter
    ) -> None:
        """Merge each payload into its points, under `key` if there is one. Durable on return.

        A point that has gone, or has ceased to match `where`, is passed over.
        """
        most = min(_IDS_PER_CHANGE, self._limits.condition_max_size or _IDS_PER_CHANGE)
        operations = [
            {
                "set_payload": {
                    "payload": payload,
                    "filter": {"must": [{"has_id": some}, where]},
                    "key": key or None,
                }
            }
            for payload, ids in changes
            for some in chunked(ids, most)
        ]
        # Waiting costs a sync for each operation. Each shard applies them in order, and one
        # by filter goes to every shard, so to wait for the last is to wait for them all.
        for some in chunked(operations[:-1], _CHANGES_PER_REQUEST):
            self._update(some, wait=False)
        self._update(operations[-1:], wait=True)

    def remove(self, paths: Sequence[str], where: Filter) -> None:
        """Take these fields out of the points that match."""
        for points in chunked(self.read(False, None, where), self._page):
            only = {"must": [{"has_id": [point.id for point in points]}, where]}
            self._update([{"delete_payload": {"keys": paths, "filter": only}}], wait=True)

    def close(self) -> None:
        self._connection.close()

    def _request(
        self, keys: Sequence[str] | bool, vectors: list[str], where: Filter | None
    ) -> dict[str, Any]:
        wanted = {"with_payload": _selected(keys), "with_vector": vectors or False}
        return {"filter": where, "limit": self._page, **wanted}

    def _get(self, route: str, request: dict[str, Any]) -> tuple[list[Point], PointId | None]:
        return self._connection.call(
            lambda client: parse_points(post_for_bytes(client, self.name, route, request))
        )

    def _update(self, operations: list[dict[str, Any]], wait: bool) -> None:
        def send(client: QdrantClient) -> None:
            body: Any = to_json({"operations": operations})
            api = client.http.points_api
            results = api.batch_update(self.name, wait=wait, update_operations=body).result or []
            if wait and any(one.status != models.UpdateStatus.COMPLETED for one in results):
                raise Unfinished("a write was not confirmed")

        if operations:
            self._connection.call(send)

    def _single_vectors(self) -> list[str]:
        vectors = self._info.config.params.vectors or {}
        named = vectors if isinstance(vectors, dict) else {"": vectors}
        return [name for name, one in named.items() if not one.multivector_config]

    def _resolved(self, name: str | None) -> str:
        """A collection's settings cannot be changed through an alias."""
        call = self._connection.call
        names = {one.name: one.name for one in call(QdrantClient.get_collections).collections}
        if name not in names:
            aliases = call(QdrantClient.get_aliases).aliases
            names |= {one.alias_name: one.collection_name for one in aliases}
        if name is None or name not in names:
            problem = "Name a collection" if name is None else f"There is no collection {name!r}"
            listed = ", ".join(map(repr, sorted(names)[:_LISTED])) or "none"
            raise WcsError(f"{problem} at {self._url}. It has {listed}.")
        return names[name]


def _filter(where: Filter | None) -> models.Filter | None:
    return None if where is None else models.Filter.model_validate(where)


def _selected(keys: Sequence[str] | bool) -> list[str] | bool:
    """Qdrant reads a key as a path, and its quotes cannot hold a quote or a backslash."""
    if isinstance(keys, bool):
        return keys
    return bool({'"', "\\"} & {*chain(*keys)}) or [f'"{key}"' for key in keys]


def parse_points(answer: bytes) -> tuple[list[Point], PointId | None]:
    """The points, and where the next page starts.

    simdjson makes no Python object of each number in a vector, so it takes a quarter of the time.
    """
    try:
        document: Any = simdjson.Parser().parse(answer)
        page = document["result"]
        return list(map(_point, page["points"])), page.get("next_page_offset")
    except (AttributeError, LookupError, RuntimeError, TypeError) as error:
        raise ValueError("These are not points.") from error


def _point(record: Any) -> Point:
    vector, payload = record.get("vector"), record.get("payload")
    named = vector if isinstance(vector, simdjson.Object) else {"": vector}
    vectors = {
        name: np.frombuffer(values.as_buffer(of_type="d")).astype(np.float32)
        for name in named
        if isinstance(values := named[name], simdjson.Array)
    }
    return Point(record["id"], payload.as_dict() if payload else {}, vectors)
