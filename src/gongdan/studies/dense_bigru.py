"""The dense-bigru paper's tables on input vectors, variants and depth."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gongdan.errors import InputError
from gongdan.learning.registry import PAIR_BASELINES
from gongdan.learning.training_options import Options
from gongdan.messages import Language
from gongdan.studies.contests import Contest
from gongdan.studies.runs import Contestant, run_all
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
        raise InputError("studies.unknown_table", table=unknown, tables=TABLES)
    listed = [row for row in _contestants(options.settings, options.seed) if row[0] in wanted]
    contestants = [replace(contestant, timed=False) for _, contestant in listed]
    for (table, contestant), outcome in zip(
        listed, run_all(contest, contestants, options, work), strict=True
    ):
        row = {"table": table, "model": contestant.name}
        if outcome.error:
            yield row | {"error": outcome.error.say(Language.ENGLISH)}
            continue
        scores = standings(contest, [outcome])["methods"][0]
        same = scores["per_class"][-1]
        yield (
            row
            | {"accuracy": scores["accuracy"]}
            | {n: same[n] for n in ("precision", "recall", "f1")}
        )


def _contestants(shared: Mapping[str, Any], seed: int) -> Iterator[tuple[str, Contestant]]:
    def contestant(name: str, method: str = MAIN, **settings: Any) -> Contestant:
        return Contestant(name, method, {**shared, **settings}, seed)

    for other in range(seed, seed + _SEEDS):
        yield "seeds", replace(contestant(f"seed {other}"), seed=other)
    for vectors in ("bert", "word2vec", "glove", "tf-idf"):
        yield "probe", contestant(vectors, "probe", vectors=vectors)
    for vectors in ("bert", "word2vec"):
        for method in (MAIN, *PAIR_BASELINES):
            yield "inputs", contestant(f"{method} on {vectors}", method, vectors=vectors)
    for name, switches in VARIANTS.items():
        yield "variants", contestant(name, MAIN, **switches)
    for name, switches in VARIANTS.items():
        for layers in range(1, 6):
            yield "layers", contestant(f"{name}, {layers}", MAIN, layers=layers, **switches)
    yield "masking", contestant("one epoch of whole-word masking", vectors="bert", adapt=1)
