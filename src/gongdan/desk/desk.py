"""`Desk`: a service desk's models, cases, tickets and people, behind one object."""

import logging
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from gongdan.cases.case_base import CaseBase, checked_query
from gongdan.cases.matching import match_pairs
from gongdan.classify.classifier import Classifier
from gongdan.classify.corrections import corrections_beside
from gongdan.desk.accounts import Accounts
from gongdan.desk.feedback import Feedback
from gongdan.desk.folder import DeskParts, held, open_folder
from gongdan.desk.issues.hot_issues import HotIssues
from gongdan.desk.jobs import Jobs
from gongdan.desk.knowledge.case_audit import CaseAudit
from gongdan.desk.knowledge.case_editor import CaseEditor
from gongdan.desk.knowledge.change_log import ChangeLog
from gongdan.desk.knowledge.question_queue import QuestionQueue
from gongdan.desk.maintenance.upkeep import Upkeep
from gongdan.desk.ticketing.batches import Batches
from gongdan.desk.ticketing.tickets import TicketLog
from gongdan.desk.training.categories import CategoryList
from gongdan.desk.training.labelling_rounds import LabellingRounds
from gongdan.desk.training.models import Models
from gongdan.desk.uploads import Uploads
from gongdan.desk.watched_model import WatchedModel
from gongdan.errors import GongdanError, InputError, NoBaseError, NotFoundError
from gongdan.files import PathLike, is_url
from gongdan.match.matcher import Matcher
from gongdan.store import schema
from gongdan.store.database import Database
from gongdan.store.journal import CORRECTION, MARK, QUESTION

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKS = 1
_WARM_UP = "预热，E01"


class Desk:
    """Everything that the web page and the HTTP service do, for a program to call directly.

    Args:
        folder: Holds the whole desk, and may be new. Without it, the parts are used where they are.
        classifier: A classifier's folder. A new desk takes over a copy, as of the next three.
        cases: A case base's file or URL.
        matcher: A matcher's folder.
        corrections: A database for corrections and tickets, apart from `cases`.
        database: A PostgreSQL URL, for a new desk to keep its data there.

    Example:
        with Desk("desk") as desk:
            print(desk.triage("家里突然停电了")["category"])
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        *,
        classifier: PathLike | None = None,
        cases: PathLike | None = None,
        matcher: PathLike | None = None,
        corrections: PathLike | None = None,
        database: str | None = None,
    ) -> None:
        parts = DeskParts(None, *map(_absolute, (classifier, cases, matcher, corrections)))
        if folder:
            parts = open_folder(Path(folder).absolute(), parts, database)
        elif database or not (classifier or cases or matcher):
            raise InputError("desk.nothing_to_serve")
        elif not parts.records:
            beside = classifier and str(corrections_beside(Path(classifier)))
            parts = replace(parts, records=parts.cases or beside or None)
        self._assemble(parts)

    @classmethod
    def of(cls, parts: DeskParts) -> Self:
        """Another desk object on the same parts, as a job's process needs."""
        (desk := cls.__new__(cls))._assemble(parts)
        return desk

    def _assemble(self, parts: DeskParts) -> None:
        self.parts, self._closing = parts, ExitStack()
        self.folder = Path(parts.folder) if parts.folder else None
        self.served_classifier = _watched(parts.classifier, _warm_classifier)
        self.served_matcher = _watched(parts.matcher, _warm_matcher)
        self.cases = (
            self._closing.enter_context(CaseBase.open(parts.cases)) if parts.cases else None
        )
        self._records = None if self.cases is None else self.cases.database
        if parts.records and parts.records != parts.cases:
            self._records = self._closing.enter_context(closing(Database(parts.records)))
        self._notes = self._closing.enter_context(ThreadPoolExecutor(1, "notes"))
        self.accounts, self.uploads = Accounts(self), Uploads(self)
        self.tickets, self.batches = TicketLog(self), Batches(self)
        self.questions, self.case_editor = QuestionQueue(self), CaseEditor(self)
        self.audit, self.history, self.hotspots = CaseAudit(self), ChangeLog(self), HotIssues(self)
        self.models, self.categories, self.upkeep = Models(self), CategoryList(self), Upkeep(self)
        self.labelling = LabellingRounds(self)

    def start(self) -> None:
        """Get ready to serve: load every part now, and from then on follow changes to them."""
        if self.folder:
            self._closing.enter_context(held(self.folder))
            self.models.recover()
        for served in (self.served_classifier, self.served_matcher):
            if served and (served.exists or not self.folder):
                _ = served.model
        if self.cases is not None:
            _warm_base(self.cases)
        self.accounts.refresh()  # a wrong path fails now, not at the first correction
        self.jobs.recover()
        self.tickets.tend()
        stop = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[stop], daemon=True)
        watcher.start()
        self._closing.callback(watcher.join, 5)
        self._closing.callback(stop.set)

    def close(self) -> None:
        """Stop any jobs, remove temporary files and close the databases."""
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_classifier(self) -> bool:
        """False without one, or before a new desk's first training."""
        return bool(self.served_classifier and self.served_classifier.exists)

    @property
    def classifier(self) -> Classifier:
        """The present classifier."""
        if not self.served_classifier or not self.served_classifier.exists:
            raise NotFoundError("desk.not_trained" if self.folder else "desk.no_classifier")
        return self.served_classifier.model

    @property
    def base(self) -> CaseBase:
        """The case base."""
        if self.cases is None:
            raise NotFoundError("desk.no_cases")
        return self.cases

    @property
    def database(self) -> Database:
        """Where tickets, corrections and accounts are kept. Write with `create=True`."""
        if self._records is None:
            raise NotFoundError("desk.no_classifier")
        return self._records

    @property
    def feedback(self) -> Feedback:
        """The corrections."""
        return Feedback(self.database)

    @cached_property
    def scratch(self) -> Path:
        """For uploads and jobs. It lasts across restarts only where the desk has a folder."""
        if self.folder:
            return self.folder / "work"
        temporary = tempfile.TemporaryDirectory(prefix="gongdan-", ignore_cleanup_errors=True)
        return Path(self._closing.enter_context(temporary))

    @cached_property
    def jobs(self) -> Jobs:
        """The long jobs, each in a process of its own."""
        return self._closing.enter_context(closing(Jobs(self.scratch / "jobs", self.parts)))

    def rows(self, query: Any) -> Sequence[Any]:
        """A query on the desk's own tables. Nothing is made to read them, so they may be absent."""
        if self._records is not None:
            with suppress(NoBaseError), self._records.reading() as reader:
                if reader.state.format_version >= schema.FORMAT_VERSION:
                    return reader.connection.execute(query).all()
        return []

    def later(self, work: Callable[..., object], *arguments: Any) -> None:
        """For a note that an answer need not wait for, and that a read-only base may refuse."""
        self._notes.submit(work, *arguments)

    def status(self) -> dict[str, Any]:
        """What the desk has, and how much is waiting for someone."""
        classifier, base = self.classifier if self.has_classifier else None, self.cases
        notes = {} if base is None else Feedback(base.database).counts()
        return {
            "categories": self.categories.names() if classifier else None,
            "method": classifier.method if classifier else None,
            "cases": None if base is None else base.browse(limit=0)[0],
            "columns": [] if base is None else base.columns,
            "review": self.tickets.waiting_count() if classifier else 0,
            "corrections": self.feedback.counts()[CORRECTION] if classifier else 0,
            "corrections_apart": base is not None and self._records is not base.database,
            "questions": notes.get(QUESTION, 0),
            "marks": notes.get(MARK, 0),
            "folder": self.folder is not None,
        }

    def triage(
        self, text: str, k: int = 5, where: Mapping[str, Any] | None = None, remember: bool = True
    ) -> dict[str, Any]:
        """A ticket's `category`, `k` `similar` cases and stored `reply`; None for a missing part.

        With `remember`, a doubtful ticket joins the review queue.
        """
        result: dict[str, Any] = dict.fromkeys(("category", "similar", "reply"))
        checked_query(text)
        if self.cases is not None:
            result["similar"] = [hit.as_dict() for hit in self.cases.search(text, k, where=where)]
            (result["reply"],) = self.ask([text], where, remember=False)
        if self.has_classifier:
            result["category"] = self.tickets.categorise(text, remember)
        return result

    def ask(
        self,
        texts: list[str],
        where: Mapping[str, Any] | None = None,
        remember: bool = True,
        precision: float | None = None,
    ) -> list[dict[str, Any]]:
        """Each question's reply. With `remember`, one that gets no answer waits for a person."""
        return self.questions.ask(texts, where, remember, precision)

    def match(self, pairs: Iterable[Sequence[str]]) -> list[dict[str, Any]]:
        """Each pair's `score` and `duplicate`: by the desk's matcher, the base's, or wording."""
        matcher = self.served_matcher.model if self.served_matcher else None
        return [match._asdict() for match in match_pairs(pairs, matcher, self.cases)]

    def _watch(self, stop: threading.Event) -> None:
        served = filter(None, (self.served_classifier, self.served_matcher))
        chores = [*(one.refresh for one in served), self.accounts.refresh, self.tickets.tend]
        while not stop.wait(_SECONDS_BETWEEN_CHECKS):
            for chore in chores:
                # A database that is out of reach fails the calls that need it, and says so there.
                with suppress(GongdanError):
                    chore()


def _absolute(location: PathLike | None) -> str | None:
    if not location:
        return None
    return str(location if is_url(location) else Path(location).absolute())


def _watched(folder: str | None, load: Callable[[Path], Any]) -> WatchedModel | None:
    return WatchedModel(Path(folder), load) if folder else None


def _warm_classifier(folder: Path) -> Classifier:
    """Kernels compile on first use, which must not fall on a request."""
    classifier = Classifier.load(folder)
    list(classifier.classify([_WARM_UP]))
    return classifier


def _warm_matcher(folder: Path) -> Matcher:
    matcher = Matcher.load(folder)
    matcher.probabilities([_WARM_UP], [_WARM_UP])
    return matcher


def _warm_base(base: CaseBase) -> None:
    for text in (_WARM_UP, *(case.text for case in base.browse(limit=1)[1])):
        base.ask(text)
        for hit in base.search(text, 1):
            hit.as_dict()
