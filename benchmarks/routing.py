"""The precision promise: dirty and small histories, bad labels, second problems, new classes."""

import logging
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from dirty_histories import SPOILERS, Rows, with_random_labels
from harness import CLASSIFY_SETS, arguments, columns, show

from gongdan import Classifier

Result = Iterator[tuple[str, dict[str, object]]]


def fitted(rows: Rows, seed: int = 0) -> Classifier:
    return Classifier(seed=seed).fit(*zip(*rows, strict=True))


def routed(model: Classifier, test: Rows) -> dict[str, float]:
    figures = model.evaluate(*zip(*test, strict=True)).figures()
    return {"share": figures["routed_share"], "precision": figures["routed_precision"] or 1.0}


def clean(train: Rows, test: Rows) -> Result:
    model, rng = fitted(train), random.Random(0)
    single = model.classify([text for text, _ in test])
    flags = {"second": len(single.second_problems), "danger": len(single.alerts)}
    yield "clean", routed(model, test) | {name: n / len(test) for name, n in flags.items()}
    pairs = [(a, b) for a, b in (rng.sample(test, 2) for _ in range(2500)) if a[1] != b[1]]
    joined = model.classify([f"{a[0]}。{b[0]}" for a, b in pairs])
    named = zip(joined.predicted, joined.seconds, pairs, strict=True)
    both = np.mean([{first, second} == {a[1], b[1]} for first, second, (a, b) in named])
    yield "two joined", {"routed": 1 - joined.needs_review.mean(), "both_named": both}


def dirty(train: Rows, test: Rows) -> Result:
    rows = random.Random(0).sample(train, 3000)
    for name, spoil in SPOILERS.items():
        yield name, routed(fitted(spoil(rows, random.Random(1))), test)


def small(train: Rows, test: Rows) -> Result:
    for size in (150, 500, 2000):
        draws = [routed(fitted(random.Random(n).sample(train, size), n), test) for n in range(20)]
        reached = {f"reach_{p}": sum(d["precision"] >= p / 100 for d in draws) for p in (93, 94)}
        yield f"{size} rows, 20 draws", reached | {"share": np.mean([d["share"] for d in draws])}


def noisy(train: Rows, test: Rows) -> Result:
    for share in (0.05, 0.1, 0.2):
        model = fitted(with_random_labels(train, share, random.Random(0)))
        yield f"{share:.0%} random labels", routed(model, test)


def withheld(train: Rows, test: Rows) -> Result:
    if len(labels := sorted({label for _, label in train})) > 10:
        return
    shares = []
    for label in labels:
        model = fitted([row for row in train if row[1] != label])
        shares.append(
            1 - model.classify([t for t, own in test if own == label]).needs_review.mean()
        )
    yield "a class withheld", {"mean": np.mean(shares), "least": min(shares), "most": max(shares)}


def rows_of(path: Path) -> Rows:
    return list(zip(*columns(path, "text", "label"), strict=True))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (clean, dirty, small, noisy, withheld)}
    parser = arguments(__doc__, CLASSIFY_SETS)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in args.sets:
        tables = [rows_of(args.data / name / f"{side}.csv") for side in ("train", "test")]
        for part in args.parts:
            for title, figures in parts[part](*tables):
                show(f"{name}, {title}", **figures)
