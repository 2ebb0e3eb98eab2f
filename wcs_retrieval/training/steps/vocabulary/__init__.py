"""The steps of the vocabulary method."""
