"""The one encoder behind ingest, training and classifying."""

from wcs_retrieval.encoder.encoder import Encoder

__all__ = ["Encoder"]
