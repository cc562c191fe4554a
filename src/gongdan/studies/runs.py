"""Training and testing methods on the same splits. Each result is kept, so a run can resume."""

import hashlib
import json
import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gongdan.errors import GongdanError, InputError
from gongdan.files import written_aside
from gongdan.learning.held_out import Split
from gongdan.learning.training_options import Options, Reuse
from gongdan.messages import Message
from gongdan.studies.contests import Contest

log = logging.getLogger(__name__)

_SHORTEST_TIMING = 1.0


@dataclass(frozen=True)
class Contestant:
    """A method with its settings and seed, under the name that results show."""

    name: str
    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    timed: bool = True  # saved, loaded again and timed as it would serve


@dataclass(frozen=True)
class SplitRun:
    """One contestant's predictions and costs on one split."""

    predicted: list[str]
    training_seconds: float
    chosen: dict[str, Any]
    test_seconds: float | None = None
    model_bytes: int | None = None
    model: str | None = None


@dataclass
class ContestOutcome:
    """One run a split, unless it failed."""

    contestant: Contestant
    runs: list[SplitRun] = field(default_factory=list)
    error: Message | None = None


def contestants_for(
    contest: Contest, methods: Sequence[str], given: Mapping[str, str], seed: int
) -> list[Contestant]:
    """A setting applies to every method that has it, or as METHOD.NAME to one."""
    contestants, unused = [], set(given)
    for method in dict.fromkeys(methods):
        if method not in contest.METHODS:
            raise InputError("studies.unknown_method", method=method, methods=[*contest.METHODS])
        keys = {
            key: name
            for name in contest.SETTINGS.get(method, {})
            for key in (name, f"{method}.{name}")
            if key in given
        }
        contestants.append(
            Contestant(method, method, {n: given[key] for key, n in keys.items()}, seed)
        )
        unused -= keys.keys()
    if unused:
        raise InputError("studies.unused_setting", setting=min(unused))
    return contestants


def work_folder(report: Path) -> Path:
    """Where the runs behind a report are kept."""
    return report.with_name(f"{report.stem}-runs")


def run_all(
    contest: Contest, contestants: Sequence[Contestant], options: Options, work: Path
) -> list[ContestOutcome]:
    """Run each contestant on each split, except for runs already kept in `work`."""
    outcomes, data = (
        [ContestOutcome(contestant) for contestant in contestants],
        contest.fingerprint(),
    )
    prepared = [
        replace(options, seed=e.seed, settings=e.settings).for_method(e.method, contest.SETTINGS)
        for e in contestants
    ]
    for number, split in enumerate(contest.splits):
        reuse = options.reuse if options.reuse and not number else Reuse()
        for outcome, own in zip(outcomes, prepared, strict=True):
            if outcome.error:
                continue
            contestant = outcome.contestant
            kept = work / f"{contestant.method}-{_key(data, split, own, contestant.timed)}.json"
            if not kept.exists():
                counts = {"split": number + 1, "splits": len(contest.splits)}
                log.info(Message("studies.running_split", name=contestant.name, **counts))
                try:
                    run = _run(contest, split, replace(own, reuse=reuse), kept, contestant.timed)
                # Whatever stops one method, such as running out of memory, must not cost the rest.
                except Exception as error:
                    outcome.error = _cause(error)
                    log.warning(
                        Message("studies.failed", name=contestant.name, cause=outcome.error)
                    )
                    continue
                with written_aside(kept) as draft:
                    draft.write_text(json.dumps(asdict(run)), encoding="utf-8")
            outcome.runs.append(SplitRun(**json.loads(kept.read_bytes())))
    return outcomes


def failures(outcomes: Sequence[ContestOutcome]) -> dict[str, Message]:
    """Why each contestant that did not finish failed, by its name."""
    return {one.contestant.name: one.error for one in outcomes if one.error}


def _cause(error: Exception) -> Message:
    if isinstance(error, GongdanError):
        return error.message
    return Message("studies.unexpected", kind=type(error).__name__, detail=str(error))


def _key(data: str, split: Split, options: Options, timed: bool) -> str:
    rows = [side.tolist() for side in split]
    choices = [options.seed, options.encoder, options.time_budget, options.settings, timed]
    described = json.dumps([version("gongdan"), data, rows, choices], default=str, sort_keys=True)
    return hashlib.blake2b(described.encode("ascii"), digest_size=6).hexdigest()


def _run(contest: Contest, split: Split, options: Options, kept: Path, timed: bool) -> SplitRun:
    assert options.reuse
    started, options.reuse.spared = time.monotonic(), 0
    model = contest.train(split.train, options.method, replace(options, started=started))
    seconds = time.monotonic() - started + options.reuse.spared
    if not timed:
        return SplitRun(contest.predict(model, split.test), seconds, model.chosen_)
    model.save(folder := kept.with_suffix(""))
    model, times = contest.load(folder), list[float]()
    contest.predict(model, split.test[:2])
    while sum(times) < _SHORTEST_TIMING and len(times) < 5:
        started = time.perf_counter()
        predicted = contest.predict(model, split.test)
        times.append(time.perf_counter() - started)
    size = sum(file.stat().st_size for file in folder.iterdir())
    return SplitRun(predicted, seconds, model.chosen_, min(times), size, folder.name)
