"""Inverted indexes over folded text: BM25, and near neighbours."""
