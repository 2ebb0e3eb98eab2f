"""Running a generator in another process, one item ahead.

A thread would not do: parsing and Qdrant Edge both hold the interpreter's lock.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from wcs_retrieval.errors import WcsError

Item = TypeVar("Item")

_LOG = logging.getLogger("wcs")


@contextmanager
def in_background(generate: Callable[[], Iterator[Item]]) -> Iterator[Iterator[Item]]:
    """The child only reads, and ends at its next item if this process is killed."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=_serve, args=(theirs,), daemon=True)
    child.start()
    theirs.close()
    try:
        ours.send(generate)
        yield _receive(ours)
    finally:
        child.kill()
        child.join()
        ours.close()


def _receive(pipe: Connection) -> Iterator[Item]:
    while True:
        try:
            kind, value = pipe.recv()
        except (EOFError, ConnectionError):
            raise WcsError("The reading process was killed. Run the command again.") from None
        match kind:
            case "item":
                yield value
            case "log":
                _LOG.log(*value)
            case "error":
                raise WcsError(value)
            case "end":
                return


def _serve(pipe: Connection) -> None:
    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            pipe.send(("log", (record.levelno, record.getMessage())))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    if sys.platform != "win32":
        os.nice(5)  # On two cores, the slower work of writing must not wait for this.
    gc.set_threshold(100_000)  # Or a growing batch is searched for cycles over and over.
    _LOG.handlers, _LOG.propagate = [Forward()], False
    _LOG.setLevel(logging.INFO)
    with suppress(EOFError, ConnectionError):
        try:
            for item in pipe.recv()():
                pipe.send(("item", item))
        except (WcsError, OSError) as error:
            pipe.send(("error", str(error)))
        pipe.send(("end", None))
