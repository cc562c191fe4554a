"""The desk's categories and their departments."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.classify.category_lists import Category, read_categories
from gongdan.classify.labels import name_of
from gongdan.desk.jobs import Job, Report
from gongdan.desk.ticketing.batches import ROUTING_JOB
from gongdan.desk.training.category_book import CategoryBook, CategoryEntry, as_levels
from gongdan.desk.training.past_tickets import rename_in_history
from gongdan.desk.training.proposals import CategoryProposals
from gongdan.desk.uploads import by_name_alone, discard
from gongdan.errors import ConflictError, InputError, NoBaseError
from gongdan.store.case import storable
from gongdan.store.model_schema import categories, next_number, renames
from gongdan.store.transaction import Writer
from gongdan.tables.cells import plain

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

MAX_NAME_CHARACTERS = 200

_SECONDS_FRESH = 1  # how long another process's change may go unseen


class CategoryList:
    """The categories that tickets go to. Every change acts on the served model at once.

    Example:
        desk.categories.rename("停电", "故障停电")
        desk.categories.describe("故障停电", department="抢修班")
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk, self.proposals = desk, CategoryProposals(desk)
        self._read: tuple[float, CategoryBook] | None = None

    def names(self) -> list[str]:
        """The categories that a person may choose now."""
        return self._desk.classifier.categories_.names

    def path(self, name: str) -> tuple[Any, ...]:
        """The levels of a category that a person may choose, by its present or a former name."""
        known = self._desk.classifier.categories_
        name = name if name in known.names else self.current_name(name)
        if name not in known.names:
            raise InputError("desk.no_category", name=name[:80])
        return known.paths[known.names.index(name)]

    @property
    def depth(self) -> int:
        """How many levels a category has."""
        return self._desk.classifier.categories_.depth if self._desk.has_classifier else 1

    def current_name(self, name: str) -> str:
        """What a category is called after any renames and merges."""
        return self._book.current_name(name)

    def departments(self) -> dict[str, str]:
        """The department of each category that has one."""
        return {name: one.department for name, one in self._book.entries.items() if one.department}

    def listed(self) -> list[dict[str, Any]]:
        """Each category's entry, the retired last, with the served model's `rows` and `recall`."""
        self.refresh()
        book, serving = self._book, self._desk.models.serving()
        scores = {one["name"]: one for one in serving["scores"]} if serving else {}
        return [
            asdict(book.entry(name)) | {k: scores.get(name, {}).get(k) for k in ("rows", "recall")}
            for name in dict.fromkeys([*self.names(), *sorted(book.retired)])
        ]

    def add(self, name: str, *, department: str = "", description: str = "") -> str:
        """Add a category, and return its name as stored.

        It is suggested at once, from its name and `description`, and learned at the next training.
        """
        with self._desk.models.changing() as writer:
            name = self._unused(writer, name)
            entry = CategoryEntry(name, storable(department), storable(description), added=True)
            entry.store(writer.connection)
        return name

    def add_all(self, listed: Sequence[Category]) -> int:
        """Add those that are new, and give the others any department or description listed.

        Before the first model they replace the list, so that a slip can be put right. Returns how
        many are new.
        """
        with self._desk.models.changing() as writer:
            return self._store_all(writer, listed)

    def add_upload(self, upload_id: str, sheet: str | None = None) -> Job:
        """Start reading an uploaded list of categories, for `add_all`."""

        def then(job: Job) -> None:
            assert job.result is not None
            listed = [Category(*one) for one in job.result["categories"]]
            job.result = {"listed": len(listed), "added": self.add_all(listed)}

        self._desk.models.require_folder()
        order = {"path": self._desk.uploads.path(upload_id), "sheet": sheet}
        return self._desk.jobs.start("category-list", read_list, order, then)

    def describe(
        self, name: str, *, department: str | None = None, description: str | None = None
    ) -> None:
        """Set a category's department or description. An empty one removes it."""
        given = {"department": department, "description": description}
        with self._desk.models.changing() as writer:
            changes: Any = {k: storable(value) for k, value in given.items() if value is not None}
            replace(self._entry(writer, name), **changes).store(writer.connection)

    def rename(self, name: str, new_name: str) -> str:
        """Rename a category, in the history, the corrections and the tickets too."""
        with self._desk.models.changing() as writer:
            entry = self._entry(writer, name)
            new_name = self._unused(writer, new_name, besides=name)
            if new_name != name:
                path = as_levels(new_name, self.depth)
                self._move(writer, name, replace(entry, name=new_name), path)
        return new_name

    def merge(self, name: str, into: str) -> None:
        """Make one category part of another, for good."""
        with self._desk.models.changing() as writer:
            entry, target = self._entry(writer, name), self._entry(writer, into)
            if target.retired or name == into:
                raise InputError("categories.cannot_merge", name=name, into=into)
            if not entry.retired:
                self._check_two_stay()
            target = replace(target, department=target.department or entry.department)
            self._move(writer, name, target, self.path(into))

    def retire(self, name: str, retired: bool = True) -> None:
        """Route nothing more to a category, or with `retired=False` bring it back.

        Its tickets keep it, and training leaves its rows out.
        """
        with self._desk.models.changing() as writer:
            entry = self._entry(writer, name)
            if retired and not entry.retired:
                self._check_two_stay()
            # A model that was trained meanwhile does not know it.
            added = entry.added or not retired
            replace(entry, retired=retired, added=added).store(writer.connection)

    def refresh(self) -> None:
        """Read the departments and renames again when they are next needed."""
        self._read = None

    @property
    def _book(self) -> CategoryBook:
        if self._desk.folder is None:
            return CategoryBook()
        read = self._read
        if read is None or time.monotonic() - read[0] > _SECONDS_FRESH:
            book = CategoryBook()
            with suppress(NoBaseError), self._desk.database.reading() as reader:
                book = CategoryBook.read(reader.connection)
            read = self._read = time.monotonic(), book
        return read[1]

    def _store_all(self, writer: Writer, listed: Sequence[Category]) -> int:
        book, count = CategoryBook.read(writer.connection), 0
        if not self._desk.has_classifier:
            writer.connection.execute(categories.delete())
        known = {*self.names(), *book.retired} if self._desk.has_classifier else set()
        spelling = book.spelling(known)
        for one in listed:
            name = checked_name(one.name, self.depth)
            entry = book.entry(name := spelling.get(plain(name), name))
            count += (new := name not in known)
            replace(
                entry,
                department=storable(one.department) or entry.department,
                description=storable(one.description) or entry.description,
                added=entry.added or new,
            ).store(writer.connection)
        return count

    def _in_use(self, book: CategoryBook) -> list[str]:
        return [*self.names(), *book.retired]

    def _entry(self, writer: Writer, name: str) -> CategoryEntry:
        book = CategoryBook.read(writer.connection)
        if name not in self._in_use(book):
            raise InputError("desk.no_category", name=storable(name[:80]))
        return book.entry(name)

    def _unused(self, writer: Writer, name: str, besides: str | None = None) -> str:
        name = checked_name(name, self.depth)
        for other in self._in_use(CategoryBook.read(writer.connection)):
            if other != besides and plain(other) == plain(name):
                raise ConflictError("categories.name_taken", name=other)
        return name

    def _check_two_stay(self) -> None:
        if len(self.names()) <= 2:
            raise InputError("categories.last_two")

    def _move(self, writer: Writer, old: str, entry: CategoryEntry, path: Sequence[Any]) -> None:
        # Its process would go on to store tickets under the old name.
        if not all(job.finished for job in self._desk.jobs.listed(ROUTING_JOB)):
            raise ConflictError("categories.routing_now")
        connection = writer.connection
        connection.execute(categories.delete().where(categories.c.name == old))
        entry.store(connection)
        number = next_number(connection, renames)
        connection.execute(renames.insert().values((number, old, entry.name)))
        rename_in_history(connection, old, path)
        self._desk.tickets.rename_categories(writer, {old: tuple(path)})


def checked_name(name: str, depth: int) -> str:
    """A typed name, as a desk with that many levels spells it."""
    path = as_levels(" ".join(storable(name).split()), depth)
    if not plain(path[0]) or len(name) > MAX_NAME_CHARACTERS:
        raise InputError("categories.bad_name", most=MAX_NAME_CHARACTERS)
    return name_of(path)


def read_list(
    desk: "Desk", folder: Path, report: Report, path: str, sheet: str | None
) -> dict[str, Any]:
    """The job behind `CategoryList.add_upload`."""
    with by_name_alone(Path(path)):
        listed = read_categories(path, sheet)
    discard(Path(path))
    return {"categories": listed}
