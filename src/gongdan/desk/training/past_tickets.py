"""The history that a desk trains on: tables of past tickets, kept so that it can train again."""

import datetime
import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, func, select

from gongdan.classify.corrections import History
from gongdan.classify.labels import MAX_CLASSES, name_of
from gongdan.classify.ticket_tables import read_history
from gongdan.desk.jobs import Job, Report
from gongdan.desk.training.category_book import CategoryBook, as_levels
from gongdan.desk.uploads import by_name_alone, discard
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.files import PathLike
from gongdan.messages import Message
from gongdan.store.bulk import insert_rows
from gongdan.store.case import storable
from gongdan.store.journal import acting
from gongdan.store.model_schema import history_rows, history_tables, next_number
from gongdan.tables import roles
from gongdan.tables.cells import plain
from gongdan.tables.columns import choose
from gongdan.tables.reader import read_table

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

_FEWEST_ROWS_TO_JUDGE = 50
_LISTED = ("number", "name", "time", "who", "splits", "finished")


class PastTickets:
    """The uploaded tables. Adding or withdrawing one shows in the next model that is trained."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def tables(self) -> list[dict[str, Any]]:
        """Each table's `number`, `name`, `time`, `who`, `rows`, `labelled` and `categories`.

        One that `splits` a category counts only once it is `finished`.
        """
        rows, label = history_rows.c, history_rows.c.label
        sizes = select(rows.source, label, func.count()).group_by(label, rows.source)
        listed = {
            table.number: {name: getattr(table, name) for name in _LISTED}
            | {"rows": 0, "labelled": 0, "categories": 0}
            for table in self._desk.rows(select(history_tables).order_by(history_tables.c.number))
        }
        for number, name, count in self._desk.rows(sizes):
            if table := listed.get(number):
                table["rows"] += count
                table["labelled"] += count * (name is not None)
                table["categories"] += name is not None
        return [*listed.values()]

    def add(
        self,
        path: PathLike,
        *,
        text: Sequence[str] | None = None,
        label: Sequence[str] | None = None,
        date: str | None = None,
        sheet: str | None = None,
        name: str | None = None,
        labelled: bool = True,
    ) -> dict[str, Any]:
        """Keep a table's tickets. Returns its `number`, `rows` and `labelled`.

        Args:
            path: The table. Columns that are not named are guessed.
            date: With dates in every table, models are measured on the latest tickets.
            name: What to call it in the list, if not by its file's name.
            labelled: False for a pile of tickets that has no column of categories.

        Example:
            desk.models.history.add("history.xlsx", text=["受理内容"], label=["业务类别"])
        """
        table = read_table(path, sheet=sheet, wanted=[*(text or ()), *(label or ())])
        if labelled:
            history = read_history(table, text, label, date or "")
        else:
            chosen = choose(table, roles.TEXT, text)
            texts = chosen.texts(table.load())
            history = History(texts, [()] * len(texts), text_columns=chosen.names)
        return self.keep(history, name or Path(path).name)

    def add_upload(self, upload_id: str, **choices: Any) -> Job:
        """Start `add` on an upload."""
        self._desk.models.require_folder()
        order = {"path": self._desk.uploads.path(upload_id), **choices}
        return self._desk.jobs.start("history", add_history, order)

    def keep(self, history: History, name: str) -> dict[str, Any]:
        """Keep rows that have been read. A former name of a category becomes today's."""
        self._desk.models.require_folder()
        dates = history.dates or repeat(None, len(history.texts))
        stamps = [date.isoformat() if date else None for date in dates]
        labels = [
            tuple(map(storable, label)) if label and label[0] else () for label in history.labels
        ]
        rows = [
            row for row in zip(map(storable, history.texts), labels, stamps, strict=True) if row[0]
        ]
        _check_rows(name, [label for _, label, _ in rows], history.label_columns)
        columns = [history.text_columns, history.label_columns, history.date_column]
        digest = hashlib.sha256(json.dumps(rows).encode("ascii")).hexdigest()
        known = self._desk.classifier.categories_.names if self._desk.has_classifier else []
        with self._desk.database.writing() as writer:
            connection = writer.connection
            same = select(history_tables.c.name).where(history_tables.c.digest == digest)
            if earlier := connection.scalar(same):
                raise ConflictError("models.table_known", name=earlier)
            stored = _as_stored(connection, {label for _, label, _ in rows if label}, known)
            number = add_table(connection, name, digest, columns_used=json.dumps(columns))
            kept = (
                (number, place, text, *stored.get(label, (None, None)), date, None, None)
                for place, (text, label, date) in enumerate(rows)
            )
            insert_rows(connection, history_rows, kept)
        return {"number": number, "rows": len(rows), "labelled": sum(bool(r[1]) for r in rows)}

    def withdraw(self, number: int) -> None:
        """Remove a table with its rows."""
        self._desk.models.require_folder()
        with self._desk.database.writing() as writer:
            listed = history_tables.delete().where(history_tables.c.number == number)
            if not writer.connection.execute(listed).rowcount:
                raise NotFoundError("models.no_table")
            writer.connection.execute(history_rows.delete().where(history_rows.c.source == number))


def add_table(connection: Connection, name: str, digest: str, **more: Any) -> int:
    """List one more table, and return its number."""
    number = next_number(connection, history_tables)
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    table = {"number": number, "name": storable(name), "time": now, "who": acting() or ""}
    usual = {"digest": digest, "columns_used": "null", "finished": True}
    connection.execute(history_tables.insert().values(table | usual | more))
    return number


def rename_in_history(connection: Connection, old: str, path: Sequence[str]) -> None:
    """Give the rows of one category another."""
    name, levels = stored_label(as_levels(path, history_depth(connection) or len(path)))
    chosen = history_rows.update().where(history_rows.c.label == old)
    connection.execute(chosen.values(label=name, levels=levels))
    connection.execute(
        history_tables.update().where(history_tables.c.splits == old).values(splits=name)
    )


def history_depth(connection: Connection) -> int | None:
    """How many levels the kept labels have, if there are any."""
    labelled = select(history_rows.c.levels).where(history_rows.c.label.is_not(None)).limit(1)
    return len(json.loads(levels)) if (levels := connection.scalar(labelled)) else None


def add_history(
    desk: "Desk", folder: Path, report: Report, path: str, **choices: Any
) -> dict[str, Any]:
    """The job behind `PastTickets.add_upload`."""
    report(stage=Message("models.stage_reading"))
    with by_name_alone(Path(path)):
        added = desk.models.history.add(path, **choices)
    discard(Path(path))
    return added


def _check_rows(name: str, labels: Sequence[tuple[str, ...]], columns: Sequence[str]) -> None:
    if not labels:
        raise InputError("models.table_without_texts", name=name)
    given = [label for label in labels if label]
    if columns and not given:
        raise InputError("models.table_without_labels", name=name, columns=columns)
    distinct = len(set(given))
    if distinct > MAX_CLASSES or (
        len(given) >= _FEWEST_ROWS_TO_JUDGE and distinct > 0.9 * len(given)
    ):
        raise InputError("models.not_categories", columns=columns, count=distinct, rows=len(given))


def _as_stored(
    connection: Connection, labels: set[tuple[str, ...]], known: Sequence[str]
) -> Mapping[tuple[str, ...], tuple[str, str]]:
    """The name and levels to store for each label, spelled as the desk spells it today."""
    given = max(map(len, labels), default=1)
    depth = history_depth(connection) or given
    # One column may hold whole paths, as a download does.
    whole_paths = given == 1 and any(as_levels(label, depth)[-1] for label in labels)
    if labels and given != depth and not whole_paths:
        raise InputError("models.other_depth", given=given, depth=depth)
    in_use = connection.scalars(select(history_rows.c.label).distinct())
    spelling = CategoryBook.read(connection).spelling([*known, *filter(None, in_use)])
    stored = {}
    for label in labels:
        name = spelling.get(plain(name_of(label)), name_of(label))
        stored[label] = stored_label(as_levels(label if name == name_of(label) else name, depth))
    return stored


def stored_label(path: tuple[str, ...]) -> tuple[str, str]:
    """A row's `label` and `levels`."""
    return name_of(path), json.dumps(path, ensure_ascii=False)
