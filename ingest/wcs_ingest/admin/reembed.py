"""Changing an index's encoder."""

from dataclasses import replace

from wcs_ingest.options import EncoderChoice
from wcs_ingest.pipeline.embedder import Embedder
from wcs_ingest.pipeline.forecast import Forecast
from wcs_ingest.pipeline.loader import Loader
from wcs_retrieval.base.progress import progress_bar
from wcs_retrieval.index import Destination, hold_index, replacing_vectors


def reembed(destination: Destination, choice: EncoderChoice) -> int:
    """Return how many pages have a new vector: none if the encoder is the one in use."""
    with (
        hold_index(destination.folder) as held,
        progress_bar("Embedding", None, "pages") as bar,
    ):
        old, done = held.manifest.encoder, 0
        tokens = choice.max_tokens or old.max_tokens
        embedder = Embedder(replace(choice, max_words=old.max_words, max_tokens=tokens))
        with replacing_vectors(held, destination, embedder.record()) as sides:
            if sides:
                catalog, writer = sides
                loader, ids, forecast = Loader(writer, embedder), catalog.ids(), Forecast(bar)
                forecast.expect(len(ids))
                for pages, _ in catalog.read(ids):
                    loader.add(pages, None, forecast.written)
                    forecast.reach(done := done + len(pages))
                loader.finish()
    return done
