"""Reading in another process, one batch ahead.

A thread would not do: parsing and Qdrant Edge both hold the interpreter's lock. Batches come
back as Arrow streams, which are received with that lock released and need no copying.
"""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, BinaryIO

import pyarrow as pa

from wcs_ingest.sources.batch import Batch
from wcs_retrieval.base.errors import WcsError
from wcs_retrieval.base.progress import log


@contextmanager
def in_background(read: Callable[[], Iterator[Batch]]) -> Iterator[Iterator[Batch]]:
    """The child only reads, and ends at its next batch if this process is killed."""
    context = multiprocessing.get_context("spawn")
    (ours, theirs), (inlet, outlet) = context.Pipe(), socket.socketpair()
    child = context.Process(target=_serve, args=(theirs, outlet), daemon=True)
    with theirs, outlet:
        child.start()
    with ours, inlet, inlet.makefile("rb") as stream:
        try:
            ours.send(read)
            yield _receive(ours, stream)
        finally:
            child.kill()
            child.join()


def _receive(pipe: Connection, stream: BinaryIO) -> Iterator[Batch]:
    while True:
        try:
            kind, value = pipe.recv()
            table = pa.ipc.open_stream(stream).read_all() if kind == "batch" else None
        except (EOFError, OSError, pa.ArrowInvalid):
            raise WcsError("The reading process was killed. Run the command again.") from None
        match kind:
            case "batch":
                yield Batch.from_arrow(table)
            case "log":
                log.log(*value)
            case "error":
                raise WcsError(value)
            case "end":
                return


def _serve(pipe: Connection, outlet: socket.socket) -> None:
    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            pipe.send(("log", (record.levelno, record.getMessage())))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    if sys.platform != "win32":
        os.nice(5)  # On two cores, the slower work of writing must not wait for this.
    gc.set_threshold(100_000)  # Or a growing batch is searched for cycles over and over.
    log.handlers, log.propagate = [Forward()], False
    log.setLevel(logging.INFO)
    with suppress(EOFError, ConnectionError), outlet.makefile("wb") as stream:
        try:
            for batch in pipe.recv()():
                pipe.send(("batch", None))
                _send(batch.to_arrow(), stream)
        except (WcsError, OSError) as error:
            pipe.send(("error", str(error)))
        pipe.send(("end", None))


def _send(table: Any, stream: BinaryIO) -> None:
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    stream.flush()
