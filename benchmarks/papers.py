"""The three neural papers' comparisons, at a budget that two cores can carry.

Results and models are kept in --work, so a stopped run resumes and a finished one just prints.
"""

import logging
import random
from pathlib import Path

import numpy as np
from harness import arguments, columns, kept, show

from gongdan.classify.ticket_tables import Tickets
from gongdan.learning.registry import PAIR_BASELINES
from gongdan.learning.training_options import Options, Reuse
from gongdan.studies import dense_bigru, levy_elm
from gongdan.studies.contests import PairContest, PairRows, TicketContest
from gongdan.studies.runs import contestants_for, run_all
from gongdan.studies.standings import standings


def sample(path: Path, count: int | None, *names: str) -> list[list[str]]:
    rows = list(zip(*columns(path, *names), strict=True))
    chosen = random.Random(0).sample(rows, count) if count else rows
    return [list(column) for column in zip(*chosen, strict=True)]


def tickets(folder: Path, train: int | None, test: int | None) -> TicketContest:
    sides = (
        sample(folder / f"{s}.csv", n, "text", "label")
        for s, n in (("train", train), ("test", test))
    )
    return TicketContest.of(*(Tickets([], *side, [], []) for side in sides), None, 0)


def pairs(folder: Path, train: int | None, test: int | None) -> PairContest:
    sides = []
    for name, count in (("train", train), ("test", test)):
        a, b, labels, kinds = sample(
            folder / f"{name}.csv", count, "text1", "text2", "label", "category"
        )
        sides.append(PairRows(a, b, np.array(labels, int), kinds))
    return PairContest.of(*sides, None, 0)


def compare(contest, methods, settings, work: Path, options: Options) -> None:
    outcomes = run_all(contest, contestants_for(contest, methods, settings, 0), options, work)
    result = standings(contest, outcomes)
    for row in result["methods"]:
        names = ("accuracy", "precision", "recall", "macro_f1", "training_seconds", "model_bytes")
        low, high = row["intervals"]["macro_f1"]
        extra = {"margin": (high - low) / 2, "behind": row["clearly_behind"]}
        show(
            row["method"], **{n: row[n] for n in names}, **extra, epochs=row["chosen"].get("epochs")
        )
        show("  F1", **{one["label"]: one["f1"] for one in row["per_class"]})
        if row["per_category"]:
            show("  same", **{n: row["per_class"][-1][n] for n in ("precision", "recall", "f1")})
            by_category = {c["category"]: c["per_class"][-1] for c in row["per_category"]}
            show("  precision", **{name: same["precision"] for name, same in by_category.items()})
    print(result["failed"] or "")


def elm(data: Path, work: Path) -> None:
    contest, options = tickets(data / "news-titles", None, 5000), Options(reuse=Reuse())
    encoders = ["bert", "bert-forest", "bert-elm", "levy-elm"]
    methods = [*encoders, "textcnn", "textrnn", "fast", "accurate"]
    compare(contest, methods, {f"{name}.epochs": "2" for name in encoders}, work, options)


def searches(data: Path, work: Path) -> None:
    contest = tickets(data / "news-titles", 4000, 3000)
    for name, settings in (("tuned", {"epochs": 2}), ("frozen", {"frozen": True})):
        options = Options(settings=settings)
        found = kept(
            work / f"{name}.json",
            lambda options=options: {"rows": list(levy_elm.searches(contest, options, 3))},
        )
        for row in found["rows"]:
            show(name, **row)


def resnet(data: Path, work: Path) -> None:
    methods = ["fast", "textcnn", "bilstm", "resnet-bilstm", "resnet", "accurate"]
    settings = {"resnet-bilstm.epochs": "4", "resnet.epochs": "4"}
    compare(tickets(data / "long-reviews", 3000, 1000), methods, settings, work, Options())


def titles(data: Path, work: Path) -> None:
    """The ResNet with more rows to learn from, on the split that `elm` uses."""
    contest = tickets(data / "news-titles", None, 5000)
    compare(contest, ["resnet-bilstm"], {"epochs": "4"}, work, Options())


def dense(data: Path, work: Path) -> None:
    methods = ["fast", "dense-bigru", *PAIR_BASELINES, "accurate"]
    settings = {"epochs": "6"}
    compare(pairs(data / "disease-pairs", None, None), methods, settings, work, Options())


def sweeps(data: Path, work: Path) -> None:
    contest, options = pairs(data / "disease-pairs", 4000, 1700), Options(settings={"epochs": 4})
    for row in dense_bigru.tables(contest, options, work, list(dense_bigru.TABLES)):
        show(row.pop("table"), **row)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("gongdan.studies").setLevel(logging.INFO)
    parts = {part.__name__: part for part in (elm, searches, resnet, titles, dense, sweeps)}
    args = arguments(__doc__, list(parts)).parse_args()
    for part in args.sets:
        parts[part](args.data, args.work / f"papers-{part}")
