"""What one server holds, and where its work runs."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from gongdan.cases.answering import Answerer
from gongdan.cases.case_base import CaseBase
from gongdan.classify.classifier import Classifier
from gongdan.classify.corrections import corrections_beside
from gongdan.desk.feedback import Feedback
from gongdan.errors import InputError, NotFoundError
from gongdan.match.matcher import Matcher
from gongdan.server.sheet_jobs import SheetJobs
from gongdan.server.watching import Watched

Result = TypeVar("Result")

_SECONDS_BETWEEN_CHECKS = 1
_QUICK_CHARACTERS = 2000
# Each kind of work waits only for its own kind. More threads would just fight over the GIL.
_THREADS = {"quick": 4, "slow": 2, "write": 2, "note": 1}
_WARM_UP = "预热，E01"


class Desk:
    def __init__(
        self,
        classifier: Path | None = None,
        cases: str | None = None,
        matcher: Path | None = None,
        corrections: str | None = None,
    ) -> None:
        if not (classifier or cases or matcher):
            raise InputError("There is nothing to serve. Give --classifier, --cases or --matcher.")
        self.classifier = Watched(classifier, _warm_router) if classifier else None
        self.matcher = Watched(matcher, _warm_judge) if matcher else None
        self.cases = CaseBase.open(cases) if cases else None
        if self.cases is not None:
            _warm_base(self.cases)
        if classifier and not (corrections or cases):
            corrections = str(corrections_beside(classifier))
        self._kept = CaseBase.open(corrections) if corrections else self.cases
        if self._kept is not None:
            Feedback(
                self._kept.database
            ).counts()  # a wrong path fails now, not at the first correction
        self.sheets = SheetJobs()
        self._pools = {lane: ThreadPoolExecutor(count, lane) for lane, count in _THREADS.items()}
        self._closing = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def router(self) -> Classifier:
        return _served(self.classifier, "--classifier").model

    @property
    def model_folder(self) -> Path:
        return _served(self.classifier, "--classifier").folder

    @property
    def base(self) -> CaseBase:
        return _served(self.cases, "--cases")

    @property
    def corrections_base(self) -> CaseBase:
        return _served(self._kept, "--classifier")

    @property
    def corrections(self) -> Feedback:
        return Feedback(self.corrections_base.database)

    @property
    def answerer(self) -> Answerer:
        return Answerer() if self.cases is None else self.cases.answerer

    async def run(self, lane: str, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._pools[lane], work, *arguments)

    def later(self, work: Callable[..., object], *arguments: Any) -> None:
        """For a note that an answer need not wait for, and that a read-only base may refuse."""
        self._pools["note"].submit(work, *arguments)

    def close(self) -> None:
        self._closing.set()
        self.sheets.close()
        for pool in self._pools.values():
            pool.shutdown()
        for base in (self.cases, self._kept):
            if base is not None:
                base.close()

    def _watch(self) -> None:
        while not self._closing.wait(_SECONDS_BETWEEN_CHECKS):
            for watched in (self.classifier, self.matcher):
                if watched:
                    watched.refresh()


def lane_for(*texts: str) -> str:
    return "quick" if len(texts) <= 16 and sum(map(len, texts)) <= _QUICK_CHARACTERS else "slow"


def _served(part: Result | None, option: str) -> Result:
    if part is None:
        raise NotFoundError(f"This server was started without {option}.")
    return part


def _warm_router(folder: Path) -> Classifier:
    """Kernels compile on first use, which must not fall on a request."""
    router = Classifier.load(folder)
    list(router.classify([_WARM_UP]))
    return router


def _warm_judge(folder: Path) -> Matcher:
    judge = Matcher.load(folder)
    judge.probabilities([_WARM_UP], [_WARM_UP])
    return judge


def _warm_base(base: CaseBase) -> None:
    for text in (_WARM_UP, *(case.text for case in base.browse(limit=1)[1])):
        base.ask(text)
        for hit in base.search(text, 1):
            hit.as_dict()
