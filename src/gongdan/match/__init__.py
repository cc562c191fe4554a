"""Deciding whether two texts ask the same question."""
