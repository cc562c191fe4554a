"""Printing results."""

import json
import sys
from collections.abc import Iterable


def show(as_json: bool, result: object, lines: Iterable[str]) -> None:
    if as_json:
        # Escapes keep the JSON whole when the console's code page is not UTF-8.
        print(json.dumps(result, ensure_ascii=sys.stdout.encoding != "utf-8", default=str))
    else:
        print("\n".join(lines))


def percent(share: float | None) -> str:
    return "not measured" if share is None else f"{share:.1%}"


def one_line(text: str) -> str:
    """Users' text with no line breaks, and nothing that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)
