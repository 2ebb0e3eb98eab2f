"""What is stored, defined once: the catalog, the collection and the manifests."""
