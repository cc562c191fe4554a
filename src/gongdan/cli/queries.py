"""What `search` and `ask` share: one text or a table of them, and filters."""

from pathlib import Path
from typing import TYPE_CHECKING

from gongdan.cli.word_options import name_values
from gongdan.errors import InputError

if TYPE_CHECKING:
    from gongdan.tables.columns import Selection


def filters(where: list[str] | None) -> dict[str, list[str]]:
    """The values of `--where`, by column."""
    wanted: dict[str, list[str]] = {}
    for name, value in name_values(where, "--where", "品牌=大众"):
        wanted.setdefault(name, []).append(value)
    return wanted


def query_column(
    base: str,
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
        raise InputError("cli_search.one_or_table")
    from gongdan.tables import roles
    from gongdan.tables.columns import choose
    from gongdan.tables.reader import read_table
    from gongdan.tables.writer import check_output

    check_output(output, queries, base)
    table = read_table(queries, sheet=sheet, encoding=encoding, wanted=text or ())
    return choose(table, roles.TEXT, text)
