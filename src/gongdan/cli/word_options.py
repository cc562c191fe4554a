"""Word lists and NAME=VALUE pairs given on the command line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gongdan.errors import InputError

_BETWEEN_WORDS = r"[,，、;；=|\t\r\n]|(?<![!-~])\s++"
_HEADING = re.compile(r"(?:标准词|同义词|近义词|词条|别名|(?i:term|synonyms?))\d?")


def review_words(values: Sequence[str] | None) -> list[str]:
    """Words separated by commas or lines, given directly or in a text file."""
    from gongdan.tables.delimited import open_text

    words = []
    for value in values or []:
        # A mistyped file name must fail, not become a word that never matches.
        is_file = Path(value).suffix.lower() in (".txt", ".csv") or Path(value[:80]).is_file()
        listed = "".join(open_text(Path(value), None).lines()) if is_file else value
        words += split_words(listed)
    return list(dict.fromkeys(words))


def dictionary_groups(path: Path, encoding: str | None) -> list[list[str]]:
    """A term a line, with its synonyms after commas, tabs or equals signs."""
    from gongdan.tables.delimited import open_text
    from gongdan.tables.reader import WORKBOOKS, word_list_rows

    if path.suffix.lower() in WORKBOOKS:
        lines = ["\t".join(map(str, cells)) for cells in word_list_rows(path, encoding)]
    else:
        lines = list(open_text(path, encoding).lines())
    groups = [split_words(line) for line in lines if not line.startswith("#")]
    return [group for group in groups if not (group and all(map(_HEADING.fullmatch, group)))]


def split_words(listed: str) -> list[str]:
    """A space separates Chinese words, but not the two halves of "main valve"."""
    words = (word.strip().strip('"') for word in re.split(_BETWEEN_WORDS, listed))
    return [word for word in words if word]


def assignments(given: Sequence[str] | None) -> dict[str, str]:
    """The values of `--set NAME=VALUE`, by their names in lower case."""
    return {name.lower(): value.strip() for name, value in name_values(given, "--set", "epochs=3")}


def name_values(
    given: Sequence[str] | None, option: str, example: str
) -> Iterator[tuple[str, str]]:
    """Each NAME=VALUE given for `option`. `example` shows the form if one is wrong."""
    for one in given or []:
        name, *value = re.split("[=＝]", one, maxsplit=1)
        if not value or not value[0].strip():
            raise InputError("cli_words.name_value", option=option, example=example, given=one)
        yield name.strip(), value[0]
