"""A model is an encoder, a list of scorers and a calibration. It runs on NumPy alone."""

from wcs_retrieval.model.classifier import Classifier

__all__ = ["Classifier"]
