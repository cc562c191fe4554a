"""`dedupe` beside sentence-transformers' paraphrase_mining, and SimHash beside the index."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import arguments, columns, kept, show

from gongdan import find_repeats
from gongdan.encoder.source import TO_RETRIEVE
from gongdan.hotspots.candidate_pairs import FINDERS, candidate_pairs


class Labels:
    def __init__(self, path: Path, row: dict[str, int]) -> None:
        firsts, seconds, labels = columns(path, "text1", "text2", "label")
        self.pairs = np.sort([[row[a], row[b]] for a, b in zip(firsts, seconds, strict=True)])
        self.same = np.array(labels) == "1"

    def scores(self, said: np.ndarray) -> dict[str, float]:
        right = (said & self.same).sum()
        return {
            "f1": 200 * right / (said.sum() + self.same.sum()),
            "precision": 100 * right / max(said.sum(), 1),
            "recall": 100 * right / self.same.sum(),
        }


def timed(job: Callable[[], object]) -> tuple[object, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def mining(texts: list[str], train: Labels, test: Labels) -> dict[str, float]:
    from sentence_transformers import SentenceTransformer, util

    model = SentenceTransformer(TO_RETRIEVE)
    # Its default of 500,000 pairs in all would cost it most of its recall.
    mined, seconds = timed(lambda: util.paraphrase_mining(model, texts, max_pairs=100 * len(texts)))
    score = {(min(a, b), max(a, b)): value for value, a, b in mined}
    fitted, scored = (
        np.array([score.get(tuple(p), 0) for p in x.pairs.tolist()]) for x in (train, test)
    )
    threshold = max(np.arange(0.3, 1, 0.01), key=lambda t: train.scores(fitted >= t)["f1"])
    return {"seconds": seconds, "threshold": threshold, **test.scores(scored >= threshold)}


def grouping(texts: list[str], train: Labels, test: Labels, thresholds: list[float]) -> None:
    for threshold in thresholds:
        groups, seconds = timed(lambda t=threshold: find_repeats(texts, threshold=t))
        fit, said = (np.equal(*groups[labels.pairs].T) for labels in (train, test))
        sizes = np.bincount(groups)
        figures = {"seconds": seconds, "train_f1": train.scores(fit)["f1"], **test.scores(said)}
        show(f"dedupe at {threshold}", **figures, groups=len(sizes) - 1, largest=sizes.max())


if __name__ == "__main__":
    parser = arguments(__doc__, ["payment-pairs"])
    parser.add_argument("--thresholds", type=float, nargs="*", default=[0.1, 0.2, 0.3, 0.45, 0.65])
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    for name in args.sets:
        files = [args.data / name / f"{part}.csv" for part in ("train", "test")]
        texts = list(
            dict.fromkeys(t for f in files for side in columns(f, "text1", "text2") for t in side)
        )
        train, test = (
            Labels(file, {text: row for row, text in enumerate(texts)}) for file in files
        )
        print(f"{name}: {len(texts)} questions")
        find_repeats(texts[:100])
        grouping(texts, train, test, args.thresholds)
        for finder in FINDERS:
            pairs, seconds = timed(lambda f=finder, t=texts: candidate_pairs(t, None, f))
            found = {pair[:2] for pair in pairs}
            said = np.array([tuple(pair) in found for pair in test.pairs.tolist()])
            show(
                f"candidates by {finder}",
                pairs=len(found),
                recall=test.scores(said)["recall"],
                seconds=seconds,
            )
        if not args.no_peers:
            path = args.work / f"mining-{name}.json"
            show("paraphrase_mining", **kept(path, partial(mining, texts, train, test)))
