"""Text classifiers from label names alone, trained on Wikipedia's categories."""

from lazy_loader import attach_stub

# The names in __init__.pyi, each imported on first use: torch takes seconds, and --help needs none.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
