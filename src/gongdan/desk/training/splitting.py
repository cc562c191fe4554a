"""Splitting a category, by a short labelling round over copies of its tickets."""

import datetime
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, bindparam, select

from gongdan.classify.category_lists import Category
from gongdan.classify.labels import name_of
from gongdan.classify.preparing import GUESS
from gongdan.desk.jobs import Job
from gongdan.desk.training.categories import checked_name
from gongdan.desk.training.category_book import CategoryBook, as_levels
from gongdan.desk.training.past_tickets import add_table, history_depth, stored_label
from gongdan.desk.training.training_rows import TrainingRows
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.store.bulk import insert_rows
from gongdan.store.case import storable
from gongdan.store.model_schema import history_rows, history_tables
from gongdan.tables.cells import plain
from gongdan.text.identity import text_keys

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

FEWEST_TICKETS = 10
FEWEST_OF_A_PART = 3

_MOST_TICKETS = 3000


class Splits:
    """Nothing changes until a split is finished. Withdrawing its table gives it up.

    Example:
        number = desk.labelling.splits.start("停电", [Category("计划停电"), Category("故障停电")])
        ...  # desk.labelling.next and desk.labelling.label, in that round
        desk.labelling.splits.finish(number)
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def start(self, name: str, parts: Sequence[Category]) -> int:
        """Open a round over a category's history, decisions and latest tickets. Returns its number.

        A part may keep the category's name, or be another category that exists.
        """
        self._desk.models.require_folder()
        categories = self._desk.categories
        name = name_of(categories.path(name))
        with self._desk.database.reading() as reader:
            rows = TrainingRows.read(reader)
        spelling = {plain(known): known for known in (*categories.names(), *rows.book.retired)}
        named = ((checked_name(part.name, categories.depth), part.description) for part in parts)
        described = {spelling.get(plain(part), part): storable(about) for part, about in named}
        if len(described) < 2:
            raise InputError("labelling_rounds.two_parts")
        if retired := rows.book.retired & described.keys():
            raise ConflictError("categories.name_taken", name=min(retired))
        copies = {one[0]: one[1:] for one in reversed([*self._texts(name, rows)]) if one[0]}
        if len(copies) < FEWEST_TICKETS:
            raise InputError("labelling_rounds.too_few_to_split", name=name, fewest=FEWEST_TICKETS)
        with self._desk.database.writing() as writer:
            connection, tables = writer.connection, history_tables.c
            if connection.scalar(
                select(tables.number).where(tables.splits == name, ~tables.finished)
            ):
                raise ConflictError("labelling_rounds.splitting_already", name=name)
            split = {"splits": name, "parts": json.dumps(described), "finished": False}
            number = add_table(connection, name, "", **split)
            numbered = (
                (
                    number,
                    place,
                    text,
                    None,
                    None,
                    date and date.isoformat(),
                    None,
                    key if own else None,
                )
                for place, (key, (text, date, own)) in enumerate(copies.items())
            )
            insert_rows(connection, history_rows, numbered)
        return number

    def finish(self, number: int) -> Job:
        """Add the parts, retire the category unless it is one of them, and start training.

        The rows that nobody labelled are shared out as the round's model sees fit.
        """
        session, models = self._desk.labelling.session(number), self._desk.models
        if thin := [p for p in session.categories if session.labels.count(p) < FEWEST_OF_A_PART]:
            raise InputError("labelling_rounds.part_too_thin", names=thin, fewest=FEWEST_OF_A_PART)
        models.check_idle()
        guesses = session.guesses()
        guessed = {
            place: guesses[row] for (_, place), row in session.rows.items() if session.is_open(row)
        }
        with models.changing() as writer:
            connection = writer.connection
            name, book = open_split(connection, number).splits, CategoryBook.read(connection)
            whole, known = book.entry(name), self._desk.categories.names()
            for part, description in session.categories.items():
                if part not in known:
                    replace(
                        whole, name=part, description=description, added=True, retired=False
                    ).store(connection)
            if name not in session.categories:
                replace(whole, retired=True).store(connection)
            depth = history_depth(connection) or self._desk.categories.depth
            _store_guesses(connection, number, guessed, depth)
            this = history_tables.update().where(history_tables.c.number == number)
            connection.execute(this.values(finished=True))
        return models.train()

    def _texts(
        self, name: str, rows: TrainingRows
    ) -> Iterator[tuple[str, str, datetime.datetime | None, bool]]:
        """Each text's key, the text, its date, and whether it is one of the desk's own tickets."""
        history = rows.corrected
        chosen = [row for row, label in enumerate(history.labels) if name_of(label) == name]
        for row, key in zip(chosen, text_keys([history.texts[row] for row in chosen]), strict=True):
            date = history.dates[row].replace(tzinfo=None) if history.dates else None
            yield key, history.texts[row], date, row >= len(rows.places)
        for ticket in islice(self._desk.tickets.lists.in_category(name), _MOST_TICKETS):
            if ticket.status in ("routed", "decided"):
                yield ticket.key, ticket.text, ticket.time, True


def open_split(connection: Connection, number: int) -> Any:
    """The table of a split that has not been finished."""
    query = select(history_tables).where(history_tables.c.number == number)
    if not (table := connection.execute(query).first()) or table.finished:
        raise NotFoundError("labelling_rounds.no_round")
    return table


def _store_guesses(
    connection: Connection, number: int, guessed: dict[int, str], depth: int
) -> None:
    rows, stored = (
        history_rows.c,
        {n: stored_label(as_levels(n, depth)) for n in {*guessed.values()}},
    )
    open_rows = rows.source == number, rows.place == bindparam("at"), rows.drawn.is_(None)
    if guessed:
        connection.execute(
            history_rows.update().where(*open_rows).values(drawn=GUESS),
            [
                {"at": at, "label": stored[n][0], "levels": stored[n][1]}
                for at, n in guessed.items()
            ],
        )
