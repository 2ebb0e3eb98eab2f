"""Sources to pages, and pages into the index."""
