"""Text classifiers from label names alone, trained on Wikipedia's categories."""

from importlib import import_module
from typing import TYPE_CHECKING

from wcs_retrieval.errors import WcsError
from wcs_retrieval.settings import Hardware

if TYPE_CHECKING:
    from wcs_retrieval.classifier import Classifier, load
    from wcs_retrieval.index import open_index
    from wcs_retrieval.matches import query
    from wcs_retrieval.training.methods import train
else:
    # Imported on first use: torch takes seconds, and --help needs none of it.
    _MODULES = {
        "Classifier": "classifier",
        "load": "classifier",
        "open_index": "index",
        "query": "matches",
        "train": "training.methods",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["Classifier", "Hardware", "WcsError", "load", "open_index", "query", "train"]
