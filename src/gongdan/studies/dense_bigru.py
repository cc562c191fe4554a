"""The dense-bigru paper's tables on input vectors, variants and depth."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gongdan.errors import InputError
from gongdan.learning.options import Options
from gongdan.learning.registry import PAIR_BASELINES
from gongdan.studies.contests import Contest
from gongdan.studies.runs import Entry, run_all
from gongdan.studies.standings import standings

MAIN = "dense-bigru"
VARIANTS: dict[str, dict[str, bool]] = {
    "full model": {},
    "no autoencoder": {"autoencoder": False},
    "no dense connections": {"dense": False},
    "no attention": {"attention": False},
    "plain stack with attention": {"dense": False, "autoencoder": False},
    "plain stack": {"dense": False, "autoencoder": False, "attention": False},
}
TABLES = ("seeds", "probe", "inputs", "variants", "layers", "masking")
_SEEDS = 3


def tables(
    contest: Contest, options: Options, work: Path, wanted: list[str]
) -> Iterator[dict[str, Any]]:
    """Precision, recall and F1 are those of the same pairs, as in the paper."""
    for unknown in set(wanted or [""]) - set(TABLES):
        raise InputError(f"There is no table '{unknown}'. Use any of: {', '.join(TABLES)}.")
    listed = [row for row in _entries(options.settings, options.seed) if row[0] in wanted]
    entries = [replace(entry, timed=False) for _, entry in listed]
    for (table, entry), outcome in zip(
        listed, run_all(contest, entries, options, work), strict=True
    ):
        row = {"table": table, "model": entry.name}
        if outcome.error:
            yield row | {"error": outcome.error}
            continue
        scores = standings(contest, [outcome])["methods"][0]
        same = scores["per_class"][-1]
        yield (
            row
            | {"accuracy": scores["accuracy"]}
            | {n: same[n] for n in ("precision", "recall", "f1")}
        )


def _entries(shared: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Entry]]:
    def entry(name: str, method: str = MAIN, **settings: Any) -> Entry:
        return Entry(name, method, {**shared, **settings}, seed)

    for other in range(seed, seed + _SEEDS):
        yield "seeds", replace(entry(f"seed {other}"), seed=other)
    for vectors in ("bert", "word2vec", "glove", "tf-idf"):
        yield "probe", entry(vectors, "probe", vectors=vectors)
    for vectors in ("bert", "word2vec"):
        for method in (MAIN, *PAIR_BASELINES):
            yield "inputs", entry(f"{method} on {vectors}", method, vectors=vectors)
    for name, switches in VARIANTS.items():
        yield "variants", entry(name, MAIN, **switches)
    for name, switches in VARIANTS.items():
        for layers in range(1, 6):
            yield "layers", entry(f"{name}, {layers}", MAIN, layers=layers, **switches)
    yield "masking", entry("one epoch of whole-word masking", vectors="bert", adapt=1)
