"""What gongdan says to people: a code with values, worded by one catalogue a language.

A catalogue is a folder, `en` or `zh`, with a TOML file a topic. The code `tables.empty` is the key
`empty` in `tables.toml`, and its wording is a `str.format` template. An entry of the same key under
`[terminal]` is added on the command line only, so that is where an option may be named.
"""

import locale
import os
import re
import tomllib
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, Self

_TERMINAL = "terminal"
# Also as a path spells it, for a URL that was given where a file belongs.
_PASSWORD = re.compile(
    r"(?i)(postgres[\w+]{0,20}:[/\\]{1,3}[^:/\\\s]{0,200}:)\S{0,500}(?=@)|(password=)[^&\s]*"
)


class Language(StrEnum):
    """The languages that gongdan speaks."""

    CHINESE = "zh"
    ENGLISH = "en"

    @classmethod
    def default(cls) -> "Language":
        """The one in GONGDAN_LANGUAGE, else the system's."""
        variables = map(os.environ.get, ("GONGDAN_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
        name = next(filter(None, variables), None) or locale.setlocale(locale.LC_CTYPE)
        # Windows spells its locales out, as in "Chinese (Simplified)_China.936".
        return cls.CHINESE if name.lower().startswith(("zh", "chinese")) else cls.ENGLISH


class Message:
    """Something to tell a person, in whichever language they read.

    A value may be another message, or a list, which is joined as the language joins lists.

    >>> Message("files.is_folder", path="out").say(Language.ENGLISH)
    'out is a folder. Give the name of a file to write.'
    """

    def __init__(self, code: str, /, **values: Any) -> None:
        self.code, self.values = code, values

    def say(self, language: Language | None = None, *, terminal: bool = False) -> str:
        """The wording, by default in the user's language. `terminal` adds the option to use."""
        language = language or Language.default()
        topic, _, key = self.code.partition(".")
        entries = _topic(language, topic)
        template = entries[key]
        if terminal and key in entries.get(_TERMINAL, ()):
            template += " " * (language == Language.ENGLISH) + entries[_TERMINAL][key]

        def worded(value: Any) -> Any:
            if isinstance(value, list | tuple):
                comma = ", " if language == Language.ENGLISH else "、"
                return comma.join(str(worded(item)) for item in value)
            value = getattr(value, "message", value)  # an error, given as a cause
            return value.say(language, terminal=terminal) if isinstance(value, Message) else value

        values = {name: worded(value) for name, value in self.values.items()}
        return without_passwords(template.format_map(values))

    def as_dict(self) -> dict[str, Any]:
        """A form that JSON can hold, to store the message or pass it to another process."""
        return {"code": self.code, "values": {n: _stored(v) for n, v in self.values.items()}}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The message that `as_dict` gave."""
        return cls(stored["code"], **{n: _restored(v) for n, v in stored["values"].items()})

    def __str__(self) -> str:
        return self.say()

    def __repr__(self) -> str:
        return without_passwords(f"Message({self.code!r}, {self.values!r})")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash(self.code)


def catalogue(language: Language) -> dict[str, str]:
    """Every code's template in one language, without what only a terminal shows."""
    topics = sorted(file.stem for file in (Path(__file__).parent / language).glob("*.toml"))
    return {
        f"{topic}.{key}": template
        for topic in topics
        for key, template in _topic(language, topic).items()
        if key != _TERMINAL
    }


def without_passwords(text: str) -> str:
    """The text with the password of any database URL in it starred out."""
    return _PASSWORD.sub(lambda found: f"{found[1] or found[2]}***", text)


@cache
def _topic(language: Language, topic: str) -> dict[str, Any]:
    file = Path(__file__).parent / language / f"{topic}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))


def _stored(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [*map(_stored, value)]
    if isinstance(message := getattr(value, "message", value), Message):
        return message.as_dict()
    return value if isinstance(value, int | float) else without_passwords(str(value))


def _restored(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_restored, value)]
    return Message.from_dict(value) if isinstance(value, dict) else value
