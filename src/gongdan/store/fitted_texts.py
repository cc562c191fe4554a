"""The labelled pairs that a base's fit keeps, which erasing must reach."""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import select

from gongdan.store.schema import files
from gongdan.store.transaction import Writer
from gongdan.text.identity import text_keys

_FOLDER, _RECIPE = "answer", "recipe.json"  # as cases/refitting.py stores them


def erase_fitted_texts(writer: Writer, keys: Collection[str]) -> set[str]:
    """Drop the stored pairs that have a text with one of the keys. Returns the keys it found."""
    recipe = _recipe(writer)
    pairs = recipe.get("pairs") or []
    sides = (text_keys([pair[side] for pair in pairs]) for side in (0, 1))
    held = [{key for key in both if key in keys} for both in zip(*sides, strict=True)]
    if found := set[str]().union(*held):
        kept = [pair for pair, erased in zip(pairs, held, strict=True) if not erased]
        written = json.dumps(recipe | {"pairs": kept or None}, ensure_ascii=False).encode("utf-8")
        writer.put_folder(_FOLDER, (writer.folder(_FOLDER) or {}) | {_RECIPE: written})
    return found


def _recipe(writer: Writer) -> dict[str, Any]:
    """Read without the matcher beside it, which may be large; empty if absent or damaged."""
    query = select(files.c.data).where(files.c.folder == _FOLDER, files.c.name == _RECIPE)
    data = b"".join(writer.connection.execute(query.order_by(files.c.part)).scalars())
    try:
        return dict(json.loads(data))
    except ValueError:
        return {}
