"""From batches of pages to an index that holds them."""
