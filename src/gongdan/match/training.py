"""Training a matcher, calibrating it and placing its threshold."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gongdan.match.judge import Judge, Settings, fingerprints
from gongdan.methods.names import matcher_class
from gongdan.methods.protocols import Options, Pairs
from gongdan.methods.settings import FOR_MATCHERS
from gongdan.metrics import merit, score_labels
from gongdan.text.questions import Question, usual_forms

_FEWEST_TO_MEASURE = 30


def train(pairs: Pairs, method: str, options: Options) -> Judge:
    from sklearn.linear_model import LogisticRegression

    matcher, options = matcher_class(method), options.for_method(method, FOR_MATCHERS)
    matcher.check(options)
    model, held = matcher.fit(pairs, options)
    seen = pairs if held.trained_on is None else pairs.subset(held.trained_on)
    chosen = {**options.settings, **held.chosen}
    summary = {"pairs": len(pairs.same), "validation_pairs": len(held.rows), "chosen": chosen}
    summary |= {"accuracy": None, "macro_f1": None}
    settings = Settings(method, slope=3.0, intercept=0.0, threshold=0.5, columns=[])
    judge = Judge(
        model, settings, fingerprints(seen.firsts, seen.seconds), _harmless_words(seen), summary
    )
    checked = pairs.subset(held.rows)
    if len(held.rows) < _FEWEST_TO_MEASURE or checked.same.min() == checked.same.max():
        return judge

    line = LogisticRegression(C=10).fit(np.diff(held.scores), checked.same)
    slope, intercept = max(float(line.coef_[0, 0]), 0.0), float(line.intercept_[0])
    judge.settings = replace(settings, slope=slope, intercept=intercept)
    chances = judge.calibrated(held.scores, checked.firsts, checked.seconds)
    judge.settings = replace(judge.settings, threshold=_best_threshold(chances, checked.same))
    chances = judge.calibrated(held.scores, checked.firsts, checked.seconds)
    said = (chances >= judge.settings.threshold).astype(int)
    scores = score_labels(checked.same.tolist(), said.tolist())
    summary |= {"accuracy": scores.accuracy, "macro_f1": scores.macro_f1}
    return judge


def _best_threshold(chances: np.ndarray, same: np.ndarray) -> float:
    """Between even odds, which suit accuracy, and the share of same pairs, which suits recall."""
    candidates = np.linspace(0.5, same.mean(), 9)
    return float(max(candidates, key=lambda t: merit(same, (chances >= t).astype(int))))


def _harmless_words(pairs: Pairs) -> frozenset[str]:
    """Words that were swapped for others in several pairs, which were mostly still the same."""
    swapped, in_same = Counter[str](), Counter[str]()
    sides = (map(Question, usual_forms(texts)) for texts in (pairs.firsts, pairs.seconds))
    for first, second, same in zip(*sides, pairs.same.tolist(), strict=True):
        words = {*first.words_beyond(second), *second.words_beyond(first)}
        swapped.update(words)
        in_same.update(words if same else ())
    usual = pairs.same.mean()
    return frozenset(
        w for w, count in in_same.items() if count >= 2 and count >= 0.6 * usual * swapped[w]
    )
