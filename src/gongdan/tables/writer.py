"""Writing a table in the format that its extension names."""

import csv
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from gongdan.errors import OutputError
from gongdan.extras import require
from gongdan.files import PathLike, protect_inputs, written_aside
from gongdan.tables.cells import Cell, as_text, escape_formula
from gongdan.tables.parquet import write_parquet
from gongdan.tables.xlsx_writer import Rows, Sheets, write_xlsx


def check_output(path: Path, *inputs: PathLike | None) -> None:
    """Refuse a bad output path before the work that would fill it."""
    protect_inputs(path, *inputs)
    if path.suffix.lower() not in _WRITERS:
        raise OutputError("tables.unknown_output", path=path, suffixes=list(_WRITERS))
    if path.suffix.lower() == ".parquet":
        require("parquet", "Parquet")


def with_added(columns: Sequence[str], added: Sequence[str]) -> list[str]:
    """The added columns keep their names; an input column of the same name is marked."""
    return [f"{name}_input" if name in added else name for name in columns] + list(added)


def distinct_names(columns: Sequence[str]) -> list[str]:
    """The names, with _ added to each that an earlier one has taken."""
    names: dict[str, None] = {}
    latest: dict[str, str] = {}
    for given in columns:
        name = latest.get(given, given)
        while name in names:
            name += "_"
        names[name], latest[given] = None, name
    return list(names)


def write_table(path: PathLike, columns: Sequence[str], rows: Rows) -> None:
    """Write rows in the format that the extension names: all of them, or no file at all."""
    path = Path(path)
    check_output(path)
    with written_aside(path) as draft:
        _WRITERS[path.suffix.lower()](draft, columns, rows)


def write_workbook(path: PathLike, sheets: Sheets) -> None:
    """Write an .xlsx from `{sheet name: (columns, rows)}`. Names are made legal and distinct."""
    with written_aside(Path(path)) as draft:
        write_xlsx(draft, sheets)


def write_dicts(path: PathLike, rows: Sequence[Mapping[str, Cell]]) -> None:
    """`write_table` for rows that name their own columns."""
    names = list({name: None for row in rows for name in row})
    write_table(path, names, ([row.get(name) for name in names] for row in rows))


def _write_delimited(path: Path, columns: Sequence[str], rows: Rows, separator: str) -> None:
    # Without the byte-order mark, Excel reads the file in the system's code page.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_inert, columns))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Cell) -> Cell:
    if type(cell) is str:
        return escape_formula(cell)
    if type(cell) is bool:
        return "true" if cell else "false"
    return cell if type(cell) in (float, int) else escape_formula(as_text(cell))


def _write_json_lines(path: Path, columns: Sequence[str], rows: Rows) -> None:
    keys = distinct_names(columns)
    encode = json.JSONEncoder(ensure_ascii=False, default=as_text).encode
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(encode(dict(zip(keys, row, strict=True))) + "\n" for row in rows)


_WRITERS: dict[str, Callable[[Path, Sequence[str], Rows], None]] = {
    ".xlsx": lambda path, columns, rows: write_xlsx(path, {"Sheet1": (columns, rows)}),
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".parquet": lambda path, columns, rows: write_parquet(path, distinct_names(columns), rows),
}
