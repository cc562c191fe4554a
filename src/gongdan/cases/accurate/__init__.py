"""The `accurate` search: BM25 and an encoder's vectors together."""
