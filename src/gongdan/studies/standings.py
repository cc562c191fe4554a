"""Each method's scores over all its test rows, with their uncertainty."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gongdan.learning.metrics import per_class
from gongdan.messages import Language
from gongdan.studies.contests import Contest
from gongdan.studies.runs import ContestOutcome, SplitRun, failures

_RESAMPLES = 500
_OVERALL = ("accuracy", "precision", "recall", "macro_f1")
_BY_CLASS = ("precision", "recall", "f1")


def standings(contest: Contest, outcomes: Sequence[ContestOutcome]) -> dict[str, Any]:
    """Intervals hold 95% of the scores on resampled test rows, the same rows for every method."""
    rows = np.concatenate([split.test for split in contest.splits])
    truth, groups = (
        np.array(contest.truth)[rows],
        np.array(contest.groups or [""] * len(contest.truth))[rows],
    )
    methods, resampled = [], []
    for outcome in (one for one in outcomes if not one.error):
        predicted = np.concatenate([run.predicted for run in outcome.runs])
        scores, draws = _scores(truth, predicted)
        scores["fold_accuracy"] = [
            float(np.mean(np.array(contest.truth)[split.test] == run.predicted))
            for split, run in zip(contest.splits, outcome.runs, strict=True)
        ]
        scores["per_category"] = [
            {"category": str(name), **_scores(truth[groups == name], predicted[groups == name])[0]}
            for name in np.unique(groups[groups != ""])
        ]
        methods.append({"method": outcome.contestant.name, **scores, **_costs(outcome.runs)})
        resampled.append(draws)
    if methods:
        best = resampled[int(np.argmax([method["macro_f1"] for method in methods]))]
        for method, draws in zip(methods, resampled, strict=True):
            method["clearly_behind"] = bool(np.quantile(best - draws, 0.025) > 0)
    return {
        "training_rows": round(np.mean([len(split.train) for split in contest.splits])),
        "test_rows": len(rows),
        "splits": len(contest.splits),
        "methods": methods,
        "failed": {name: why.say(Language.ENGLISH) for name, why in failures(outcomes).items()},
    }


def _scores(truth: np.ndarray, predicted: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    """Also the macro-F1 of each resample."""
    labels, numbers = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    actual, guessed = np.split(numbers, 2)

    def measured(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        *scores, support = per_class(actual[rows], guessed[rows], len(labels))
        by_class = np.where(support > 0, scores, np.nan)
        accuracy = np.mean(actual[rows] == guessed[rows])
        return np.array([accuracy, *np.nanmean(by_class, axis=1)]), by_class

    rng, count = np.random.default_rng(0), len(truth)
    overall, by_class = measured(np.arange(count))
    resamples = [measured(rng.integers(count, size=count)) for _ in range(_RESAMPLES)]
    overall_draws, class_draws = map(np.array, zip(*resamples, strict=True))
    classes = [
        {"label": str(labels[n]), "rows": int(size)}
        | _with_intervals(_BY_CLASS, by_class[:, n], class_draws[..., n])
        for n, size in enumerate(np.bincount(actual))
        if size
    ]
    scores = _with_intervals(_OVERALL, overall, overall_draws)
    return {"rows": count, **scores, "per_class": classes}, overall_draws[:, -1]


def _with_intervals(names: Sequence[str], values: np.ndarray, draws: np.ndarray) -> dict[str, Any]:
    intervals = np.nanquantile(draws, [0.025, 0.975], axis=0).T.tolist()
    return {
        **dict(zip(names, values.tolist(), strict=True)),
        "intervals": dict(zip(names, intervals, strict=True)),
    }


def _costs(runs: Sequence[SplitRun]) -> dict[str, Any]:
    testing = sum(run.test_seconds or 0 for run in runs)
    return {
        "training_seconds": float(np.mean([run.training_seconds for run in runs])),
        "texts_a_second": sum(len(run.predicted) for run in runs) / testing if testing else None,
        "model_bytes": runs[0].model_bytes,
        "model": runs[0].model,
        "chosen": runs[0].chosen,
    }
