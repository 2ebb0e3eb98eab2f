"""Requests to a Qdrant server or cluster, which outlast a restart or the loss of a node."""

import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO
from typing import TypeVar

import httpx
from pydantic_core import to_json
from qdrant_client import QdrantClient
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from wcs_retrieval.base.errors import WcsError, first_line
from wcs_retrieval.base.progress import log
from wcs_retrieval.base.threads import DaemonThreads

Item = TypeVar("Item")
Result = TypeVar("Result")

REQUEST_SECONDS = 120
RETRY_SECONDS = 300
_GREETING_SECONDS = 4
_PARALLEL_REQUESTS = 4
_LONGEST_PAUSE_SECONDS = 5
_DIVERTED = "wcs_answer"
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_URL = re.compile(r"https?://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:(?P<port>\d+))?(/[\w./~%-]*)?", re.ASCII)


class Unfinished(Exception):
    """The server took a request and did not confirm it, so it is worth sending again."""


class Refused(WcsError):
    """The server understood a request and will not carry it out."""


class Connection:
    """`url` names a server, or several nodes of one cluster with commas between them.

    A server that does not answer at first is an error at once. One that has answered gets
    RETRY_SECONDS to come back, so every request must be safe to repeat.
    """

    def __init__(self, url: str) -> None:
        self._urls = _split_urls(url)
        self._key = _read_key()
        self._clients = [_client(node, self._key) for node in self._urls]
        self._node = 0
        self._closed = threading.Event()
        self._warned = float("-inf")
        self._pool = DaemonThreads(_PARALLEL_REQUESTS)
        if problem := self._find_ready_node():
            self.close()
            raise WcsError(
                f"Cannot reach Qdrant at {url} ({problem}). Check the URL and that it is running."
            )

    def call(self, request: Callable[[QdrantClient], Result]) -> Result:
        deadline, pause, problem = None, 0.1, None
        while True:
            url = self._urls[self._node]
            try:
                if not problem:
                    return request(self._clients[self._node])
            except ResourceExhaustedResponse as error:
                problem, pause = first_line(error), error.retry_after_s
            except (ResponseHandlingException, UnexpectedResponse, Unfinished) as error:
                problem = self._transient_problem(error, url)
            except (ValueError, AssertionError) as error:  # The client, on a foreign answer.
                raise _not_qdrant(url) from error
            deadline = deadline or time.monotonic() + RETRY_SECONDS
            self._warn(f"Qdrant at {url} failed ({problem}). Retrying for {RETRY_SECONDS} s.")
            if time.monotonic() + pause > deadline or self._closed.wait(pause):
                raise WcsError(
                    f"Qdrant at {url} keeps failing ({problem}). "
                    "Run the command again when it is back."
                )
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            problem = self._find_ready_node()

    def map(
        self, request: Callable[[QdrantClient, Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """One request per item, several at a time. All succeed, or this raises."""

        def send(item: Item) -> Result:
            return self.call(lambda client: request(client, item))

        return list(self._pool.map(send, items))

    def close(self) -> None:
        self._closed.set()
        self._pool.close()
        for client in self._clients:
            client.close()

    def _find_ready_node(self) -> str | None:
        """Move to the first node that is ready, or say why none is.

        A node that has just restarted serves stale replicas until it reports itself ready.
        """
        problem = None
        for node, client in enumerate(self._clients):
            try:
                client.http.client.request(
                    type_=None, method="GET", url="/readyz", timeout=_GREETING_SECONDS
                )
            except ResponseHandlingException as error:
                if isinstance(error.source, httpx.HTTPError):
                    problem = first_line(error.source)
                    continue
            except UnexpectedResponse as error:
                if error.status_code in _TRANSIENT_STATUSES:
                    problem = "it is not ready"
                    continue
            except (ValueError, ResourceExhaustedResponse):
                pass  # The client expects JSON, and a ready node answers in plain text.
            self._node = node
            return None
        return problem

    def _transient_problem(self, error: Exception, url: str) -> str:
        """Describe an error that may pass, and raise any other."""
        if isinstance(error, ResponseHandlingException):
            if isinstance(error.source, httpx.TransportError):
                return first_line(error.source)
            raise _not_qdrant(url) from error
        if not isinstance(error, UnexpectedResponse):
            return first_line(error)
        status = error.status_code
        detail = bare = f"HTTP {status}"
        with suppress(ValueError, LookupError, TypeError):
            detail = " ".join(str(error.structured()["status"]["error"]).split())
        if self._key:
            detail = detail.replace(self._key, "***")
        if status in _TRANSIENT_STATUSES:
            return detail
        if status in (401, 403):
            raise WcsError(
                f"Qdrant at {url} denied access ({detail}). "
                "Set QDRANT_API_KEY to a key that allows this."
            ) from None
        if status == 404 and detail == bare:
            raise _not_qdrant(url) from None
        raise Refused(f"Qdrant at {url} refused a request ({detail}).") from None

    def _warn(self, message: str) -> None:
        if time.monotonic() - self._warned > 30:
            self._warned = time.monotonic()
            log.warning(message)


def _split_urls(text: str) -> list[str]:
    urls = [url.strip().rstrip("/") for url in text.split(",")]
    matches = [_URL.fullmatch(url) for url in urls]
    if not all(match and int(match["port"] or 0) < 1 << 16 for match in matches):
        # The text is not repeated, since it may hold a secret.
        raise WcsError(
            "A Qdrant URL looks like http://localhost:6333, with no user, password or query. "
            "Put the key in QDRANT_API_KEY."
        )
    return urls


def _read_key() -> str | None:
    key = os.environ.get("QDRANT_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise WcsError("QDRANT_API_KEY has characters that a key cannot have. Set it again.")
    return key or None


def _client(url: str, key: str | None) -> QdrantClient:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Api key is used with an insecure connection")
        # Its version check would warn of every server more than one release away.
        client = QdrantClient(
            url=url,
            port=443 if url.startswith("https:") else 6333,  # for a URL that names none
            api_key=key,
            timeout=REQUEST_SECONDS,
            check_compatibility=False,
            # The server takes longer to compress vectors than to read and send them.
            headers={"Accept-Encoding": "identity"},
        )
    client.http.client.add_middleware(_receive)
    return client


def post_for_bytes(client: QdrantClient, collection: str, route: str, body: object) -> bytes:
    """The client raises its usual errors, and leaves a good answer unparsed."""
    answer = BytesIO()
    client.http.client.request(
        type_=None,
        method="POST",
        url="/collections/{name}/" + route,
        path_params={"name": collection},
        headers={"Content-Type": "application/json"},
        content=to_json(body),
        extensions={_DIVERTED: answer},
    )
    return answer.getvalue()


def _receive(
    request: httpx.Request, send: Callable[[httpx.Request], httpx.Response]
) -> httpx.Response:
    response = send(request)
    # The stream, which has been read, points back to the response. Both bodies would stay in
    # memory until the garbage collector came by, which can be gigabytes later.
    response.stream = httpx.ByteStream(b"")
    if response.is_success and (answer := request.extensions.get(_DIVERTED)):
        answer.write(response.content)
        return httpx.Response(response.status_code, content=b"null")
    return response


def _not_qdrant(url: str) -> WcsError:
    return WcsError(f"{url} does not answer like Qdrant. Name its HTTP port, usually 6333.")
