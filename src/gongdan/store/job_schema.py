"""Adds the tables of `model_schema` to `metadata`."""

from gongdan.store import model_schema  # noqa: F401
