"""Checking the texts that a program passes in, and cutting those that are too long."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from gongdan.errors import InputError

Token = TypeVar("Token")


def as_texts(values: Iterable[Any]) -> list[str]:
    """A list of strings from a list, array or column. None and NaN are empty texts."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError("text.not_texts")
    texts = _as_list(values)
    if set(map(type, texts)) <= {str}:
        return texts
    return [_as_text(value) for value in texts]


def as_rows(values: Iterable[Any]) -> list[Any]:
    """A list of rows from a list, an array or a data frame."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError("text.not_a_list", kind=type(values).__name__)
    return _as_list(values)


def is_missing(value: object) -> bool:
    """Whether a cell is blank, None or one of pandas' missing values."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or str(value) in ("nan", "<NA>", "NaT")


def _as_list(values: Any) -> list[Any]:
    # Iterating over a data frame would give its column names.
    array = values.to_numpy() if hasattr(values, "to_numpy") else values
    return array.tolist() if hasattr(array, "tolist") else list(array)


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, map(_as_text, value)))
    if isinstance(value, bytes | dict):
        raise InputError("text.not_a_string", kind=type(value).__name__)
    return "" if is_missing(value) else str(value)


def ends(tokens: Sequence[Token], room: int, between: Sequence[Token] = ()) -> list[Token]:
    """Of a text that is too long, its beginning and its end."""
    if len(tokens) <= room:
        return list(tokens)
    return [*tokens[: room // 2], *between, *tokens[-(room // 2) :]]
