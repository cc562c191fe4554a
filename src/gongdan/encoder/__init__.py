"""Encoders: loading, training, export and serving. Serving needs no torch."""
