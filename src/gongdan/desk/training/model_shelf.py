"""A desk's trained models, and the one that it serves.

Each model is kept as it was trained. The served one is derived from the chosen model and from what
people have said since about categories and danger words, so going back undoes none of that.
"""

import datetime
import hashlib
import json
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select

from gongdan.bundle import MANIFEST
from gongdan.classify.classifier import Classifier
from gongdan.desk.folder import MODELS, SERVED
from gongdan.desk.training.category_book import CategoryBook, as_levels
from gongdan.desk.training.findings import findings_of
from gongdan.errors import NotFoundError
from gongdan.files import patiently, unwritable, written_aside
from gongdan.store.database import Database
from gongdan.store.model_schema import next_number, put_setting, setting, versions
from gongdan.store.transaction import Writer
from gongdan.tables.cells import plain

MOST_KEPT = 10
SERVING, DANGER_WORDS = "serving", "danger_words"  # keys of settings
CLASSIFIER = "classifier"  # within a version's folder, beside its reports


@dataclass(frozen=True)
class _Recipe:
    """All that the served model is made from."""

    number: int
    renames_seen: int
    book: CategoryBook
    danger_words: list[str] | None

    @property
    def digest(self) -> str:
        book = self.book
        parts = self.number, book.last_rename, sorted(book.retired), book.added, self.danger_words
        return hashlib.sha256(json.dumps(parts).encode("ascii")).hexdigest()


class ModelShelf:
    """The models in a desk's folder, and their rows in its database."""

    def __init__(self, folder: Path, database: Database) -> None:
        self._folder, self._database, self._lock = folder, database, threading.RLock()
        self._served, self._stamp = folder / SERVED, folder / MODELS / "served.json"

    def folder_of(self, number: int) -> Path:
        """Where a model and its reports are."""
        return self._folder / MODELS / str(number)

    @contextmanager
    def changing(self) -> Iterator[Writer]:
        """A write that the served model follows. It is undone if the model cannot follow it."""
        with self._lock:
            self._adopt()
            with self._database.writing() as writer:
                yield writer
                recipe = _recipe(writer.connection)
                stale = recipe and not self._is_served(recipe)
                classifier = self._made(recipe) if recipe and stale else None
            if recipe and classifier:
                self._serve(classifier, recipe)

    def publish(self) -> None:
        """Make the served model agree with the database, as after a crash or a restore."""
        with self.changing():
            pass

    def add(
        self, writer: Writer, made: Path, who: str, renames_seen: int, findings: Mapping[str, Any]
    ) -> int:
        """Move a folder that holds a model onto the shelf, and return the model's number."""
        number = next_number(writer.connection, versions)
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        row = number, now, who, renames_seen, json.dumps(findings)
        writer.connection.execute(versions.insert().values(row))
        target = self.folder_of(number)
        shutil.rmtree(target, ignore_errors=True)  # of a transaction that was not committed
        try:
            target.parent.mkdir(exist_ok=True)
            patiently(lambda: made.rename(target))
        except OSError as error:
            raise unwritable(target, error) from error
        return number

    def choose(self, writer: Writer, number: int) -> None:
        """Within `changing`, name the model to serve."""
        if number not in writer.connection.scalars(select(versions.c.number)).all():
            raise NotFoundError("models.no_model", number=number)
        put_setting(writer.connection, SERVING, number)

    def prune(self) -> None:
        """Remove all but the latest models, the served one, and any that were taken over."""
        with self._lock:
            with self._database.writing() as writer:
                connection = writer.connection
                rows = connection.execute(select(versions).order_by(versions.c.number)).all()
                kept = [row.number for row in rows if json.loads(row.findings)["taken_over"]]
                kept.append(setting(connection, SERVING))
                old = [row.number for row in rows[:-MOST_KEPT] if row.number not in kept]
                connection.execute(versions.delete().where(versions.c.number.in_(old)))
            for number in old:
                shutil.rmtree(self.folder_of(number), ignore_errors=True)

    def _made(self, recipe: _Recipe) -> Classifier:
        classifier, book = Classifier.load(self.folder_of(recipe.number) / CLASSIFIER), recipe.book
        known = classifier.categories_
        paths = {
            name: as_levels(p, known.depth)
            for name, p in zip(known.names, known.paths, strict=True)
        }
        now = {name: book.after(recipe.renames_seen, name) for name in known.names}
        if any(old != new for old, new in now.items()):
            new_paths = {
                old: paths.get(new, as_levels(new, known.depth)) for old, new in now.items()
            }
            classifier = classifier.renamed(new_paths)
        learned = set(map(plain, classifier.categories_.names))
        for name, description in book.added.items():
            if plain(name) not in learned:
                classifier = classifier.with_category(name, description)
        if retired := [name for name in classifier.categories_.names if name in book.retired]:
            classifier = classifier.without_categories(retired)
        classifier.rules_.on_trial = [now.get(name, name) for name in classifier.rules_.on_trial]
        if recipe.danger_words is not None:
            classifier.danger_words = recipe.danger_words
        return classifier

    def _serve(self, classifier: Classifier, recipe: _Recipe) -> None:
        self._write_stamp(None, None)  # so that a crash now is not taken for somebody's own model
        if self._manifest() is None:
            shutil.rmtree(self._served, ignore_errors=True)
        classifier.save(self._served)
        self._write_stamp(recipe.digest, self._manifest())

    def _adopt(self) -> None:
        """Shelve a model that was put in the served one's place, or it would be overwritten."""
        manifest, stamp = self._manifest(), self._read_stamp()
        if manifest is None or (stamp and stamp["manifest"] in (None, manifest)):
            return
        findings = findings_of(Classifier.load(self._served)) | {"taken_over": True}
        made = self._folder / MODELS / "incoming"
        shutil.rmtree(made, ignore_errors=True)
        shutil.copytree(self._served, made / CLASSIFIER)
        with self._database.writing() as writer:
            seen = CategoryBook.read(writer.connection).last_rename
            self.choose(writer, self.add(writer, made, "", seen, findings))
        self._write_stamp(None, manifest)

    def _is_served(self, recipe: _Recipe) -> bool:
        return self._read_stamp() == {"recipe": recipe.digest, "manifest": self._manifest()}

    def _manifest(self) -> str | None:
        with suppress(OSError, ValueError):
            return json.dumps(json.loads((self._served / MANIFEST).read_bytes()))
        return None

    def _read_stamp(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return json.loads(self._stamp.read_bytes())
        return {}

    def _write_stamp(self, recipe: str | None, manifest: str | None) -> None:
        with written_aside(self._stamp) as draft:
            draft.write_text(json.dumps({"recipe": recipe, "manifest": manifest}), encoding="ascii")


def _recipe(connection: Connection) -> _Recipe | None:
    if (number := setting(connection, SERVING)) is None:
        return None
    seen = connection.scalar(select(versions.c.renames_seen).where(versions.c.number == number))
    words = setting(connection, DANGER_WORDS)
    return _Recipe(number, seen or 0, CategoryBook.read(connection), words)
