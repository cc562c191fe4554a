"""Word lists: those that ship in `data`, and a desk's own additions to them."""

import os
from pathlib import Path

from gongdan.text.folding import tidy_all

FOLDER_VARIABLE = "GONGDAN_WORDS"


def word_groups(name: str) -> list[list[str]]:
    """Each line's folded words. A file of that name in the GONGDAN_WORDS folder adds its lines."""
    own = os.environ.get(FOLDER_VARIABLE)
    folders = [Path(__file__).parent / "data", *([Path(own)] if own else [])]
    files = [file for folder in folders if (file := folder / f"{name}.txt").is_file()]
    lines = tidy_all([line for file in files for line in _read(file).splitlines()])
    return [line.replace(",", " ").split() for line in lines if line and line[0] != "#"]


def word_list(name: str) -> list[str]:
    """All the words of `word_groups`."""
    return [word for group in word_groups(name) for word in group]


def usual_words(name: str) -> dict[str, str]:
    """For each later word of a line, the line's first."""
    return {word: group[0] for group in word_groups(name) for word in group[1:]}


def _read(file: Path) -> str:
    content = file.read_bytes()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:  # as Notepad saves it on a Chinese Windows
        return content.decode("gb18030", "replace")
