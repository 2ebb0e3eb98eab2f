"""The only owner of an index's files and stores. Other packages use the names in __init__.pyi."""

from lazy_loader import attach_stub

# Each is imported on first use, so that a query does not wait for DuckDB and Arrow.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
