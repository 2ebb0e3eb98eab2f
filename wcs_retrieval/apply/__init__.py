"""Putting a classifier to work on the user's data."""
