"""Labelling the rows that teach most: of a desk's pile, or of a category that is being split."""

import json
import random
import threading
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, func, select

from gongdan.classify.classifier import Classifier
from gongdan.classify.labelling import PICKED, Pick
from gongdan.classify.labels import name_of
from gongdan.desk.training.category_book import CategoryBook, as_levels
from gongdan.desk.training.labelling_session import LabellingSession, RoundRows
from gongdan.desk.training.past_tickets import history_depth, stored_label
from gongdan.desk.training.splitting import Splits, open_split
from gongdan.desk.training.training_rows import Place, TrainingRows
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.store.model_schema import history_rows, history_tables

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

PILE = 0  # the number of the round over every row that has no label

# A random part of a larger history is used, so that the next rows come within seconds.
_MOST_UNLABELLED, _MOST_LABELLED = 10_000, 1500


class LabellingRounds:
    """The pile is round 0, and a split has the number of its table. `splits` starts and ends those.

    A label is stored at once, and counts from the next training.

    Example:
        ticket = desk.labelling.next("me")["ticket"]
        desk.labelling.label("me", ticket["place"], ticket["suggestions"][0])
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk, self.splits = desk, Splits(desk)
        self._sessions: dict[int, tuple[Hashable, LabellingSession]] = {}
        self._opening, self._storing = threading.Lock(), threading.Lock()

    def overview(self) -> dict[str, Any]:
        """The `categories` that people have listed, the `pile`'s size, and the open `splits`."""
        self._desk.models.require_folder()
        tables = self._desk.models.history.tables()
        with self._desk.database.reading() as reader:
            book = CategoryBook.read(reader.connection)
        return {
            "categories": [vars(book.entries[name]) for name in book.added],
            "pile": sum(one["rows"] - one["labelled"] for one in tables if not one["splits"]),
            "splits": [table for table in tables if not table["finished"]],
        }

    def next(self, holder: str, number: int = PILE, only_random: bool = False) -> dict[str, Any]:
        """The holder's `ticket`, or None when all are done, and how the round stands.

        Args:
            holder: Any name for one person's window. No two holders get the same row.
            number: The round.
            only_random: Draw at random. Only such rows can show that a precision is reached.
        """
        session = self.session(number)
        pick = session.lend(holder, only_random)
        estimate = session.estimate if pick else session.estimate_now()
        figures = ("accuracy", "accuracy_range", "still_helps", "more_random_rows")
        return {
            "ticket": pick and _shown(session, pick),
            "categories": [*session.categories],
            "labelled": sum(map(bool, session.labels)),
            "left": sum(map(session.is_open, range(len(session.places)))),
            # The first line is the count. The last is about routing, which a split does not stop.
            "messages": estimate.messages[1 : None if number == PILE else -1],
            "can_undo": session.last_answered(holder) is not None,
        } | {name: getattr(estimate, name) for name in figures}

    def label(self, holder: str, place: Place, label: str | None, number: int = PILE) -> None:
        """Give a row its category. None passes it over, for good, as one that none fits."""
        session = self.session(number)
        if (row := session.rows.get((place[0], place[1]))) is None:
            raise NotFoundError("labelling_rounds.no_row")
        if label is not None and label not in session.categories:
            raise InputError("desk.no_category", name=label[:80])
        with self._storing:
            if not session.is_open(row):
                if session.labels[row] != label:
                    raise ConflictError("labelling_rounds.answered")
                return
            # After a restart nobody knows how it was drawn, so it must not count as random.
            pick = session.lent(holder, row) or Pick(row, PICKED, [])
            self._store(place, label, pick.drawn)
            session.answer(holder, pick, label)

    def undo(self, holder: str, number: int = PILE) -> None:
        """Take back the holder's last label. Its row is their next."""
        session = self.session(number)
        with self._storing:
            if not (pick := session.last_answered(holder)):
                raise ConflictError("labelling_rounds.nothing_to_undo")
            self._store(session.places[pick.row], None, None)
            session.reopen(holder)

    def session(self, number: int) -> LabellingSession:
        """A round's rows in memory, read again if the tables or the categories have changed."""
        self._desk.models.require_folder()
        classifier = self._desk.classifier if self._desk.has_classifier else Classifier()
        with self._opening:
            with self._desk.database.reading() as reader:
                connection, known = reader.connection, self._sessions.get(number)
                state = _state(connection), classifier.precision
                if known and known[0] == state:
                    return known[1]
                self._sessions.pop(number, None)
                if number == PILE:
                    rows = self._pile_rows(TrainingRows.read(reader))
                else:
                    rows = _split_rows(connection, number)
            session = LabellingSession(rows, classifier.precision)
            self._sessions[number] = state, session
            return session

    def _pile_rows(self, rows: TrainingRows) -> RoundRows:
        known = self._desk.categories.names() if self._desk.has_classifier else []
        categories = {name: rows.book.entry(name).description for name in known} | rows.categories
        if len(categories) < 2 or not rows.places:
            raise InputError("labelling_rounds.not_ready")
        history, count = rows.corrected, len(rows.places)
        labels = [name_of(label) or None for label in history.labels]
        drawn = history.drawn or [""] * len(labels)
        order = random.Random(0).sample(range(len(labels)), len(labels))
        order.sort(key=lambda row: not drawn[row])  # first those that can measure it
        kept = sorted(
            [row for row in order if labels[row]][:_MOST_LABELLED]
            + [row for row in order if not labels[row]][:_MOST_UNLABELLED]
        )
        places = [rows.places[row] for row in kept if row < count]
        texts, given = [history.texts[row] for row in kept], [labels[row] for row in kept]
        return RoundRows(places, texts, given, [drawn[row] or "" for row in kept], categories)

    def _store(self, place: Place, label: str | None, drawn: str | None) -> None:
        with self._desk.database.writing() as writer:
            depth = history_depth(writer.connection) or self._desk.categories.depth
            name, levels = stored_label(as_levels(label, depth)) if label else (None, None)
            at = history_rows.c.source == place[0], history_rows.c.place == place[1]
            change = history_rows.update().where(*at).values(label=name, levels=levels, drawn=drawn)
            writer.connection.execute(change)


def _shown(session: LabellingSession, pick: Pick) -> dict[str, Any]:
    row = {"place": session.places[pick.row], "text": session.texts[pick.row]}
    return row | {"drawn": pick.drawn, "suggestions": pick.suggestions}


def _state(connection: Connection) -> Hashable:
    """It changes with anything but a label."""
    tables = connection.execute(select(*history_tables.c["number", "finished"])).all()
    rows = connection.scalar(select(func.count()).select_from(history_rows))
    book = CategoryBook.read(connection)
    return frozenset(map(tuple, tables)), rows, book.last_rename, *book.added.items(), *book.retired


def _split_rows(connection: Connection, number: int) -> RoundRows:
    book, table = CategoryBook.read(connection), open_split(connection, number)
    parts = {book.current_name(name): about for name, about in json.loads(table.parts).items()}
    query = select(history_rows).where(history_rows.c.source == number)
    rows = connection.execute(query.order_by(history_rows.c.place)).all()
    places, texts = [(row.source, row.place) for row in rows], [row.text for row in rows]
    return RoundRows(places, texts, [r.label for r in rows], [r.drawn or "" for r in rows], parts)
