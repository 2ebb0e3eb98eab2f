"""Training methods: plain functions that all return a Classifier."""
