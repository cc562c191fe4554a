"""The `fast` search: BM25 over single characters and pairs of them."""
