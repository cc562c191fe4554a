"""Printing results."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gongdan.messages import Message


def say(code: str, /, **values: Any) -> str:
    """A message as the command line words it."""
    return Message(code, **values).say(terminal=True)


def show(as_json: bool, result: object, lines: Iterable[str]) -> None:
    """Print `result` for a program, or `lines` for a person."""
    if as_json:
        # Escapes keep the JSON whole when the console's code page is not UTF-8.
        print(json.dumps(result, ensure_ascii=sys.stdout.encoding != "utf-8", default=str))
    else:
        print("\n".join(lines))


def percent(share: float | None) -> str:
    """A share as a percentage."""
    return say("cli.not_measured") if share is None else f"{share:.1%}"


def one_line(text: str) -> str:
    """Users' text with no line breaks, and nothing that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def as_table(rows: Sequence[Mapping[str, object]]) -> list[str]:
    """The lines of a table in Markdown, which reads well enough in a terminal too."""
    names = list({name: None for row in rows for name in row})
    cells = [[_cell(row.get(name, "")) for name in names] for row in rows]
    return [f"| {' | '.join(line)} |" for line in (names, ["---"] * len(names), *cells)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if 0.001 <= abs(value) < 1000 else f"{value:.3g}"
    return one_line(str(value))
