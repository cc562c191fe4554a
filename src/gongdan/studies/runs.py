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
from gongdan.learning.options import Options, Reuse
from gongdan.studies.contests import Contest

log = logging.getLogger(__name__)

_SHORTEST_TIMING = 1.0


@dataclass(frozen=True)
class Entry:
    name: str
    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    timed: bool = True  # saved, loaded again and timed as it would serve


@dataclass(frozen=True)
class Run:
    predicted: list[str]
    training_seconds: float
    chosen: dict[str, Any]
    test_seconds: float | None = None
    model_bytes: int | None = None
    model: str | None = None


@dataclass
class Outcome:
    """One run a split, unless it failed."""

    entry: Entry
    runs: list[Run] = field(default_factory=list)
    error: str = ""


def entries_for(
    contest: Contest, methods: Sequence[str], given: Mapping[str, str], seed: int
) -> list[Entry]:
    """A setting applies to every method that has it, or as METHOD.NAME to one."""
    entries, unused = [], set(given)
    for method in dict.fromkeys(methods):
        if method not in contest.METHODS:
            raise InputError(
                f"There is no method '{method}' for this table. "
                f"Use any of: {', '.join(contest.METHODS)}."
            )
        keys = {
            key: name
            for name in contest.SETTINGS.get(method, {})
            for key in (name, f"{method}.{name}")
            if key in given
        }
        entries.append(Entry(method, method, {n: given[key] for key, n in keys.items()}, seed))
        unused -= keys.keys()
    if unused:
        raise InputError(f"None of these methods has the setting '{min(unused)}'.")
    return entries


def work_folder(report: Path) -> Path:
    return report.with_name(f"{report.stem}-runs")


def run_all(
    contest: Contest, entries: Sequence[Entry], options: Options, work: Path
) -> list[Outcome]:
    outcomes, data = [Outcome(entry) for entry in entries], contest.fingerprint()
    prepared = [
        replace(options, seed=e.seed, settings=e.settings).for_method(e.method, contest.SETTINGS)
        for e in entries
    ]
    for number, split in enumerate(contest.splits):
        reuse = options.reuse if options.reuse and not number else Reuse()
        for outcome, own in zip(outcomes, prepared, strict=True):
            if outcome.error:
                continue
            entry = outcome.entry
            kept = work / f"{entry.method}-{_key(data, split, own, entry.timed)}.json"
            if not kept.exists():
                log.info("Running %s, split %d of %d", entry.name, number + 1, len(contest.splits))
                try:
                    run = _run(contest, split, replace(own, reuse=reuse), kept, entry.timed)
                # Whatever stops one method, such as running out of memory, must not cost the rest.
                except Exception as error:
                    kind = "" if isinstance(error, GongdanError) else f"{type(error).__name__}: "
                    outcome.error = f"{kind}{error}"
                    log.warning("%s failed. %s", entry.name, outcome.error)
                    continue
                with written_aside(kept) as draft:
                    draft.write_text(json.dumps(asdict(run)), encoding="utf-8")
            outcome.runs.append(Run(**json.loads(kept.read_bytes())))
    return outcomes


def _key(data: str, split: Split, options: Options, timed: bool) -> str:
    rows = [side.tolist() for side in split]
    choices = [options.seed, options.encoder, options.time_budget, options.settings, timed]
    described = json.dumps([version("gongdan"), data, rows, choices], default=str, sort_keys=True)
    return hashlib.blake2b(described.encode("ascii"), digest_size=6).hexdigest()


def _run(contest: Contest, split: Split, options: Options, kept: Path, timed: bool) -> Run:
    assert options.reuse
    started, options.reuse.spared = time.monotonic(), 0
    model = contest.train(split.train, options.method, replace(options, started=started))
    seconds = time.monotonic() - started + options.reuse.spared
    if not timed:
        return Run(contest.predict(model, split.test), seconds, model.chosen_)
    model.save(folder := kept.with_suffix(""))
    model, times = contest.load(folder), list[float]()
    contest.predict(model, split.test[:2])
    while sum(times) < _SHORTEST_TIMING and len(times) < 5:
        started = time.perf_counter()
        predicted = contest.predict(model, split.test)
        times.append(time.perf_counter() - started)
    size = sum(file.stat().st_size for file in folder.iterdir())
    return Run(predicted, seconds, model.chosen_, min(times), size, folder.name)
