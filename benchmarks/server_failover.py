"""Repeat one batched query while a command, such as one that kills a node, runs."""

import subprocess
import time

import click

from wcs_retrieval.cli import common
from wcs_retrieval.index import VectorStore, open_index

WARM_UP_SECONDS = 2
SECONDS_AFTER = 10


@click.command(cls=common.Command, help=__doc__)
@click.argument("command", nargs=-1, required=True)
@click.option("--qdrant-url", envvar="QDRANT_URL", required=True)
@common.collection_option
def main(command: tuple[str, ...], qdrant_url: str, collection: str | None) -> None:
    with open_index(qdrant_url=qdrant_url, collection=collection).connect() as store:
        queries = store.vectors(store.ids(10))

        def answer(store: VectorStore) -> object:
            # Scores, because pages that tie for the last place may swap.
            rankings = store.search(queries, 1000, exact=True)
            return store.count(), [ranking.scores.tolist() for ranking in rankings]

        expected, wrong, seconds = answer(store), 0, []
        delayed = ["sh", "-c", f'sleep {WARM_UP_SECONDS}; "$@" && sleep {SECONDS_AFTER}', "sh"]
        with subprocess.Popen([*delayed, *command]) as process:
            while process.poll() is None:
                began = time.perf_counter()
                wrong += answer(store) != expected
                seconds.append(time.perf_counter() - began)
    if process.returncode:
        raise click.ClickException("The command failed.")
    print(f"{len(seconds)} answers, {wrong} different; the slowest took {max(seconds):.1f} s")


if __name__ == "__main__":
    main()
