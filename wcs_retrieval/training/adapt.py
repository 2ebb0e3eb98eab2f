"""Adapting a head to unlabelled texts, by clustering them around the labels."""

from collections.abc import Sequence

from wcs_retrieval.arrays import Floats
from wcs_retrieval.head import Head


def adapt(head: Head, vectors: Floats, texts: Sequence[str]) -> Head:
    return head
