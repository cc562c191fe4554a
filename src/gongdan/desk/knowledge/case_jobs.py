"""The jobs that work on a whole case base: importing, exporting, and fitting its search."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.cases.case_tables import export_cases, import_table
from gongdan.desk.jobs import Report
from gongdan.desk.uploads import by_name_alone, discard
from gongdan.encoder.source import TO_RETRIEVE, find_encoder
from gongdan.errors import ColumnError, ConflictError, InputError
from gongdan.learning.registry import ACCURATE, FAST
from gongdan.messages import Message
from gongdan.tables import roles
from gongdan.tables.columns import choose
from gongdan.tables.reader import read_table

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

_MEGABYTE = 1 << 20


def import_cases(
    desk: "Desk",
    folder: Path,
    report: Report,
    path: str,
    sheet: str | None,
    text: Sequence[str],
    answer: Sequence[str],
    id_column: str | None,
    overwrite: bool,
) -> dict[str, Any]:
    """If the ids are those of other cases, nothing is added and `reused_ids` says so."""
    report(stage=Message("upkeep.stage_importing"))
    try:
        with by_name_alone(Path(path)):
            table = read_table(path, sheet=sheet, wanted=[*text, *answer])
            # `import_table` guards only the ids that it has found itself.
            with suppress(ColumnError):
                if not overwrite and choose(table, roles.ID, required=False).names == [id_column]:
                    id_column = None
            done = import_table(desk.base, table, id_column, text, answer)
    except ConflictError as error:
        if error.message.code != "case_tables.reused_ids":
            raise
        return {"reused_ids": error.message}
    discard(Path(path))
    return asdict(done.changes) | {"notes": done.notes, "cases": len(desk.base)}


def write_cases(desk: "Desk", folder: Path, report: Report, suffix: str) -> dict[str, Any]:
    """Every case, in a table that can be edited and imported again."""
    name = f"cases.{suffix}"
    return {"file": name, "cases": export_cases(desk.base, folder / name)}


def fit_search(
    desk: "Desk", folder: Path, report: Report, method: str | None, encoder: str | None
) -> dict[str, Any]:
    """What is left out stays as it is. The base answers as before until the fit is stored."""

    def downloading(done: int, total: int) -> None:
        stage = Message(
            "upkeep.stage_downloading", done=done // _MEGABYTE, total=total // _MEGABYTE
        )
        report(stage=stage, share=0.6 * done / (total or float("inf")))

    if not (count := len(desk.base)):
        raise InputError("upkeep.no_cases")
    switching = method == ACCURATE and search_method(desk) != ACCURATE
    if encoder := encoder or (TO_RETRIEVE if switching else None):
        find_encoder(encoder, downloading)
    report(stage=Message("upkeep.stage_fitting", count=count), share=0.65)
    fitted = desk.base.fit(method, encoder=encoder)
    return {"method": fitted["method"], "cases": fitted["cases"]}


def search_method(desk: "Desk") -> str:
    """The method that the base is fitted for."""
    with desk.base.database.reading() as reader:
        return reader.settings.get("method", FAST)
