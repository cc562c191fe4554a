"""A desk's list of categories: their names, and perhaps what each means and who handles it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gongdan.classify.labels import MAX_CLASSES, name_of, some
from gongdan.errors import InputError
from gongdan.files import PathLike
from gongdan.tables import roles
from gongdan.tables.cells import as_text, plain
from gongdan.tables.delimited import open_text
from gongdan.tables.reader import read_table
from gongdan.text.folding import bare_forms
from gongdan.text.inputs import is_missing

_NAME_COLUMNS = ("name", "names", "categories", "名称", "类别名称", "分类名称", "类别名", "事项")
_DESCRIPTION_COLUMNS = ("description", "说明", "描述", "定义", "含义", "范围", "示例", "关键词")


class Category(NamedTuple):
    """One entry of the list. Levels in a name are joined by /."""

    name: Any
    description: str = ""
    department: str = ""


CategoryList = Iterable[Any] | Mapping[Any, str]


def as_categories(given: CategoryList) -> list[Category]:
    """The checked list, from names, from `Category` entries, or from names with descriptions."""
    if isinstance(given, str | Path):
        return read_categories(given)
    if isinstance(given, Mapping):
        given = [Category(name, description or "") for name, description in given.items()]
    entries = [one if isinstance(one, Category) else Category(one) for one in given]
    listed = [entry._replace(name=_name(entry.name)) for entry in entries]
    names = ["" if is_missing(entry.name) else str(entry.name) for entry in listed]
    if "" in (bare := bare_forms(names)):
        raise InputError("starting.empty_name", number=bare.index("") + 1)
    counts = Counter(map(plain, names))
    if repeated := list(dict.fromkeys(name for name in names if counts[plain(name)] > 1)):
        raise InputError("starting.repeated_name", names=some(repeated))
    if not 2 <= len(listed) <= MAX_CLASSES:
        raise InputError("starting.number_of_names", count=len(listed), most=MAX_CLASSES)
    return listed


def parse_categories(text: str) -> list[Category]:
    """A category a line: its name, then perhaps a colon or a tab and its description."""
    entries = []
    for line in filter(str.strip, text.splitlines()):
        cells = line.split("\t") if "\t" in line else re.split("[:：]", line, maxsplit=1)
        entries.append(Category(*(cell.strip() for cell in cells[:3])))
    return as_categories(entries)


def read_categories(
    path: PathLike, sheet: str | None = None, encoding: str | None = None
) -> list[Category]:
    """From a text file as in `parse_categories`, or a table of name, description and department."""
    if Path(path).suffix.lower() in ("", ".txt"):
        return parse_categories("".join(open_text(Path(path), encoding).lines()))
    table = read_table(path, sheet=sheet, encoding=encoding)
    header, rows = table.columns, [[as_text(c).strip() for c in row] for _, row in table.load()]
    places = range(len(header))
    departments = [p for p in places if roles.DEPARTMENT.fits(header[p])]
    descriptions = [p for p in places if plain(header[p]).endswith(_DESCRIPTION_COLUMNS)]
    free = [p for p in places if p not in departments + descriptions]
    names = [p for p in free if roles.LABEL.fits(header[p]) or plain(header[p]) in _NAME_COLUMNS]
    if not names and len(header) == 1:
        return as_categories([header[0], *(row[0] for row in rows)])  # a list with no heading
    if not names and (len(free) != 1 or len(header) == 1):
        raise InputError("starting.no_name_column", path=path, columns=header)
    return as_categories(
        Category(
            name_of(tuple(row[p] for p in names or free)),
            " ".join(filter(None, (row[p] for p in descriptions))),
            row[departments[0]] if departments else "",
        )
        for row in rows
    )


def _name(given: Any) -> Any:
    if isinstance(given, list | tuple):
        return name_of(tuple(given))
    given = given.item() if hasattr(given, "item") else given
    return given.strip() if isinstance(given, str) else given
