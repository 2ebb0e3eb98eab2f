"""Finding each label's pages in an index, and the training pairs that they give."""
