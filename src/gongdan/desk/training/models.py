"""Training the desk's classifier, and going back to an earlier one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from gongdan.desk.jobs import Job
from gongdan.desk.training.category_book import CategoryBook
from gongdan.desk.training.findings import explained
from gongdan.desk.training.model_shelf import SERVING, ModelShelf
from gongdan.desk.training.past_tickets import PastTickets
from gongdan.desk.training.training_job import MADE, report_name, train_model
from gongdan.errors import ConflictError, NotFoundError
from gongdan.learning.metrics import check_precision
from gongdan.learning.registry import classifier_class
from gongdan.messages import Language
from gongdan.store.model_schema import setting, versions
from gongdan.store.transaction import Writer

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

TRAINING = "training"  # the kind of its jobs


class Models:
    """The models of a desk that has a folder. `history` holds the tables that they learn from.

    Example:
        desk.models.history.add("history.xlsx")
        job = desk.models.train(precision=0.97)  # runs apart; see `job.finished`
    """

    def __init__(self, desk: "Desk") -> None:
        self._desk, self.history = desk, PastTickets(desk)

    def require_folder(self) -> Path:
        """The desk's folder. Parts that are served where they lie are never changed."""
        if self._desk.folder is None:
            raise NotFoundError("models.no_folder")
        return self._desk.folder

    def recover(self) -> None:
        """Before serving, finish any change of the served model that a crash cut short."""
        self._shelf.publish()

    def listed(self, only_serving: bool = False) -> list[dict[str, Any]]:
        """The kept models, latest first, each with its figures, weak categories and advice."""
        self.require_folder()
        with self._desk.database.reading() as reader:
            connection = reader.connection
            book, serving = CategoryBook.read(connection), setting(connection, SERVING)
            rows = connection.execute(select(versions).order_by(versions.c.number.desc())).all()
        return [
            {"number": row.number, "time": row.time, "who": row.who}
            | {"serving": row.number == serving}
            | {"has_report": self._report(row.number, Language.CHINESE).is_file()}
            | explained(json.loads(row.findings), book, row.renames_seen)
            for row in rows
            if row.number == serving or not only_serving
        ]

    def serving(self) -> dict[str, Any] | None:
        """The one of `listed` that is in use."""
        return next(iter(self.listed(only_serving=True)), None)

    def train(
        self,
        *,
        method: str | None = None,
        precision: float | None = None,
        encoder: str | None = None,
    ) -> Job:
        """Start training on the history and every decision. What is left out stays as it is.

        The new model goes into use unless it is clearly worse, or would lose what a model that was
        taken over knew. The job's result has its `number`, and any such reason in `held_back`.

        Args:
            method: `fast` or `accurate`, or any other method of `Classifier`.
            precision: The share of the tickets routed unseen that should be right.
            encoder: For `accurate`, an encoder's hub name or its folder on this machine.
        """
        self.require_folder()
        if method is not None:
            classifier_class(method)
        if precision is not None:
            check_precision(precision)
        self.check_idle()
        order = {"method": method, "precision": precision, "encoder": encoder}
        return self._desk.jobs.start(TRAINING, train_model, order, self._take_up)

    def check_idle(self) -> None:
        """Refuse while a model is being trained."""
        if any(not job.finished for job in self._desk.jobs.listed(TRAINING)):
            raise ConflictError("models.training_already")

    def use(self, number: int) -> None:
        """Serve another of the kept models, with today's category names and danger words."""
        with self.changing() as writer:
            self._shelf.choose(writer, number)

    def report(self, number: int, language: Language) -> Path:
        """The evaluation report of a model that was trained here."""
        if not (path := self._report(number, language)).is_file():
            raise NotFoundError("models.no_report")
        return path

    def discard_reports(self) -> None:
        """Remove every evaluation report, since they quote tickets."""
        for model in self.listed():
            for language in Language:
                self._report(model["number"], language).unlink(missing_ok=True)

    @contextmanager
    def changing(self) -> Iterator[Writer]:
        """A write to what the served model is made from. It is in force when the block ends."""
        with self._shelf.changing() as writer:
            yield writer
        if self._desk.served_classifier:
            self._desk.served_classifier.refresh()
        self._desk.categories.refresh()

    @cached_property
    def _shelf(self) -> ModelShelf:
        return ModelShelf(self.require_folder(), self._desk.database)

    def _report(self, number: int, language: Language) -> Path:
        return self._shelf.folder_of(number) / report_name(language)

    def _take_up(self, job: Job) -> None:
        assert job.result is not None
        findings, seen = job.result["findings"], job.result["renames_seen"]
        with self.changing() as writer:
            made = self._desk.jobs.folder_of(job) / MADE
            number = self._shelf.add(writer, made, job.who, seen, findings)
            if not findings["held_back"]:
                self._shelf.choose(writer, number)
        self._shelf.prune()
        reason = explained(findings, CategoryBook(), seen)["held_back"]
        job.result = {"number": number, "held_back": reason}
