"""A ticket's columns and times, as they are stored."""

import datetime
import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic_core import from_json, to_json

from gongdan.tables.cells import Cell, as_text, as_time

_PLAIN = frozenset([str, int, float, bool, type(None)])  # these take a quicker encoder
_TAG = "\0"  # no key of a real cell's JSON
_KINDS: dict[str, Any] = {
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda seconds: datetime.timedelta(seconds=seconds),
    "Decimal": Decimal,
}


def _tagged(cell: Cell) -> Any:
    if (kind := type(cell).__name__) not in _KINDS:
        return as_text(cell)
    return {_TAG: [kind, cell.total_seconds() if kind == "timedelta" else str(cell)]}


def _untagged(found: dict[str, Any]) -> Any:
    with suppress(KeyError, TypeError, ValueError):
        kind, value = found[_TAG]
        return _KINDS[kind](value)
    return found


_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, separators=(",", ":"), default=_tagged
).encode
_decode = json.JSONDecoder(object_hook=_untagged).raw_decode


def pack(value: Any) -> str:
    """JSON that any database takes, in which a date stays a date."""
    if type(value) is list and _PLAIN.issuperset(map(type, value)):
        try:
            return to_json(value).decode("utf-8")
        except ValueError:
            pass  # half of a surrogate pair
    return _encode(value).encode("utf-8", "backslashreplace").decode("utf-8")


def unpack(stored: str) -> Any:
    """What `pack` was given."""
    return _decode(stored)[0] if "\\u" in stored else from_json(stored, cache_strings=False)


def now() -> str:
    """The local time with its offset, so that its first ten characters are the desk's day."""
    return datetime.datetime.now().astimezone().isoformat(timespec="seconds")


def local_time(cell: Cell) -> str | None:
    """A cell's date as tickets are ordered by it, or None if it holds none."""
    try:
        text = str(cell)
        time = datetime.datetime.fromisoformat(text) if text[4:5] == "-" else as_time(cell)
    except ValueError:
        time = as_time(cell)
    try:
        time = time.astimezone() if time and time.tzinfo else time
    except (OverflowError, OSError, ValueError):
        return None
    return time.isoformat()[:19] if time else None
