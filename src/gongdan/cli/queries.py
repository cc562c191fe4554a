"""What `search` and `ask` share: one text or a table of them, and filters."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from gongdan.errors import InputError

if TYPE_CHECKING:
    from gongdan.tables.columns import Selection


def filters(where: list[str] | None) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for condition in where or []:
        name, *value = re.split("[=＝]", condition, maxsplit=1)
        if not value or not value[0].strip():
            raise InputError(f"Write --where as COL=VALUE, such as 品牌=大众, not '{condition}'.")
        wanted.setdefault(name.strip(), []).append(value[0])
    return wanted


def query_column(
    base: Path,
    query: str | None,
    queries: Path | None,
    output: Path | None,
    text: list[str] | None,
    sheet: str | None,
    encoding: str | None,
) -> "Selection | None":
    """The queries' column, or None when there is a single text."""
    if query is not None and not (queries or output):
        return None
    if query is not None or not (queries and output):
        raise InputError("Give either one TEXT, or --queries TABLE together with -o OUT.")
    from gongdan.tables import roles
    from gongdan.tables.columns import choose
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output

    check_output(output, queries, base)
    table = read_table(queries, sheet=sheet, encoding=encoding, wanted=text or ())
    return choose(table, roles.TEXT, text)
