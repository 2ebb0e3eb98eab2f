"""The encoder that runs on torch, which ingest, training and classifying all use."""
