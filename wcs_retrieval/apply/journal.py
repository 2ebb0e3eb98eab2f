"""Results kept as they come, so that a run that is killed carries on where it stopped."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, BinaryIO

import xxhash
from more_itertools import peekable

from wcs_retrieval.base.atomic import lock_for
from wcs_retrieval.base.progress import log

# Takes the texts that are left and the number that are done, and gives a JSON value for each.
Work = Callable[[Iterator[str], int], Iterator[Any]]


@contextmanager
def open_journal(output: Path) -> Iterator[BinaryIO]:
    """A hidden file beside `output`, which holds no texts and goes when the block succeeds."""
    (path := output.resolve().with_name(f".{output.name}.progress")).parent.mkdir(
        parents=True, exist_ok=True
    )
    with lock_for(path):
        try:
            with path.open("a+b") as journal:
                yield journal
                journal.truncate(0)
        finally:
            if path.exists() and not path.stat().st_size:
                path.unlink()


def resumed(journal: BinaryIO, job: str, chunks: Iterable[list[str]], work: Work) -> Iterator[Any]:
    """A line of results is used again only for the same `job` and the same chunk of texts."""

    def key(chunk: list[str]) -> bytes:
        return xxhash.xxh3_128_hexdigest(json.dumps([job, chunk]).encode()).encode()

    waiting, done, size = peekable(chunks), 0, journal.seek(0)
    for line in journal:
        if not (waiting and line.startswith(key(waiting.peek())) and line.endswith(b"\n")):
            break
        done, size = done + len(next(waiting)), size + len(line)
        yield from json.loads(line.partition(b" ")[2])
    journal.truncate(size)
    if done:
        log.info(f"Carrying on after the {done:,} rows that an earlier run finished.")
    to_work_on, to_keep = tee(waiting)
    results = work(chain.from_iterable(to_work_on), done)
    for chunk in to_keep:
        found = list(islice(results, len(chunk)))
        journal.write(b"%b %b\n" % (key(chunk), json.dumps(found).encode()))
        journal.flush()
        yield from found
