"""Killing real ingests at random moments, and comparing the end with an undisturbed run."""

import random
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import suppress

from .making import make_rows, multistream, xml_articles
from .running import COMMAND


def write_editions(folder, pages):
    """An XML export, and a later one in which every other page has changed."""
    rows, editions = make_rows(pages), [folder / "old.xml.bz2", folder / "new.xml.bz2"]
    changed = rows[::2] + make_rows(pages, seed=1)[1::2]
    for path, edition in zip(editions, (rows, changed), strict=True):
        path.write_bytes(multistream(xml_articles(edition)))
    return editions


def survive_kills(reference, editions, kills, longest_life, seed=0):
    """Ingest the editions in turn, over and over until the kills are spent."""
    for path in editions:
        reference.ingest(path)
    victim, draw, tally = reference.beside("victim"), random.Random(seed), Counter()
    while tally["kills"] < kills:
        shutil.rmtree(victim.index, ignore_errors=True)
        for path in editions:
            while tally["kills"] < kills:
                sent = draw.choice([signal.SIGKILL] * 4 + [signal.SIGINT])
                if not _kill(victim, path, sent, draw.uniform(0, longest_life)):
                    break
                tally.update(["kills", sent.name])
                if draw.random() < 0.5:  # Otherwise the next ingest has to recover by itself.
                    victim.verify()
            victim.ingest(path)
        assert victim.verify() == reference.verify()
        victim.assert_equals(reference)
        tally["indexes compared"] += 1
    return tally


def _kill(victim, source, sent, life):
    """Start the clock when the run first writes, as start-up would take most of the kills."""
    arguments = ["wikipedia", source, "--index", victim.index, "--encoder", victim.encoder]

    def catalog_size():
        with suppress(FileNotFoundError):
            return sum(path.stat().st_size for path in victim.index.glob("catalog.duckdb*"))
        return 0

    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as run:
        before = catalog_size()
        while run.poll() is None and abs(catalog_size() - before) < 4096:
            with suppress(subprocess.TimeoutExpired):
                run.wait(0.005)
        with suppress(subprocess.TimeoutExpired):
            run.wait(life)
        run.send_signal(sent)
        output = run.communicate(timeout=60)[0]  # Ends only once the reading process has too.
    assert b"Traceback" not in output, output.decode()
    assert run.returncode in (0, -sent) or b"Aborted" in output, output.decode()
    return run.returncode != 0
