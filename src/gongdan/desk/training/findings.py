"""What training found about a model, as figures that the desk keeps and its page explains."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from gongdan.classify.classifier import Classifier
from gongdan.classify.confusions import confused_pairs
from gongdan.classify.describing import describe_training
from gongdan.classify.labels import some
from gongdan.desk.training.category_book import CategoryBook
from gongdan.learning.metrics import wilson_interval
from gongdan.messages import Message

FEWEST_TO_COMPARE = FEWEST_TO_VOUCH = 30
FEW_ROWS = 20  # a category with fewer is short of examples, whatever else is wrong with it

_WEAK_RECALL = 0.7
_KNOWN_AGAIN = 0.8
_LEAST_DROP = 0.02


def findings_of(classifier: Classifier) -> dict[str, Any]:
    """The figures of a model. Only one that has just been trained has `answers`."""
    summary, held = classifier.summary_, classifier.held_out_
    routed = round(summary.routed_share * summary.validation_rows)
    precision, bounds = summary.routed_precision, summary.routed_precision_range
    if precision and not bounds:  # formats 1 and 2
        bounds = [*wilson_interval(round(min(precision, 1) * routed), routed)]
    answers = Counter(zip(held.truth, held.predicted, strict=True)) if held else {}
    return {
        "method": classifier.method,
        "asked_precision": float(classifier.precision),
        "rows": summary.rows,
        "categories": len(classifier.categories_.names),
        "decisions": summary.corrections,
        "measured_rows": summary.validation_rows,
        "measured_on": summary.validation,
        "accuracy": summary.accuracy,
        "stray_share": summary.stray_label_share,
        "routed_share": summary.routed_share,
        "precision": precision,
        "precision_range": bounds,
        "on_trial": classifier.rules_.on_trial,
        "against": summary.against_earlier,
        "answers": [[*pair, count] for pair, count in answers.items()],
        "details": [line.as_dict() for line in describe_training(classifier)],
        "trained_beside": None,
        "sizes": {},
        "taken_over": False,
        "held_back": None,
    }


def reason_to_hold_back(new: Classifier, old: Classifier, taken_over: bool) -> Message | None:
    """Why a new model should not replace the served one until a person says so."""
    if taken_over:
        if lost := [name for name in old.categories_.names if name not in new.categories_.names]:
            return Message("models.loses_categories", count=len(lost), names=some(lost))
        if _share_known_again(new, old) < _KNOWN_AGAIN:
            return Message("models.loses_history", rows=old.summary_.rows)
    against = new.summary_.against_earlier or {"rows": 0}
    if against["rows"] >= FEWEST_TO_COMPARE:
        was, now = against["old"]["accuracy"], against["new"]["accuracy"]
        noise = math.sqrt((was * (1 - was) + now * (1 - now)) / against["rows"])
        if was - now > max(_LEAST_DROP, 2 * noise):
            return Message("models.worse", rows=against["rows"], old=was, new=now)
    return None


def unproven(classifier: Classifier, guessed: Collection[str]) -> list[str]:
    """Of the categories that learned from guesses, those that checked rows do not yet vouch for.

    So few of their rows are measured on that the model's threshold hardly reflects them.
    """
    held, failing = classifier.held_out_, []
    if held is None or held.routed is None:
        return sorted(guessed)
    for name in sorted(guessed):
        right = held.right[held.routed & (np.array(held.predicted) == name)]
        if len(right) < FEWEST_TO_VOUCH or right.mean() < classifier.precision:
            failing.append(name)
    return failing


def explained(findings: Mapping[str, Any], book: CategoryBook, renames_seen: int) -> dict[str, Any]:
    """The findings under today's category names, with the weak spots and what to do next."""
    answers, sizes = Counter[tuple[str, str]](), Counter[str]()
    for truth, said, count in findings["answers"]:
        answers[book.after(renames_seen, truth), book.after(renames_seen, said)] += count
    for name, count in findings["sizes"].items():
        sizes[book.after(renames_seen, name)] += count
    scores = [one for one in _scores(answers, sizes) if one["name"] not in book.retired]
    least = _WEAK_RECALL * (1 - findings["stray_share"])  # no model can get a stray label right
    weak = [one for one in scores if one["tested"] and one["recall"] < least]
    shown = {name: value for name, value in findings.items() if name not in ("answers", "sizes")}
    shown |= {
        "scores": scores,
        "on_trial": sorted(
            {book.after(renames_seen, n) for n in findings["on_trial"]} - book.retired
        ),
        "weak": sorted(weak, key=lambda one: one["right"] - one["tested"]),
        "confused": [pair for pair in _confused(answers) if not book.retired & {*pair["names"]}],
        "details": [*map(Message.from_dict, findings["details"])],
        "held_back": findings["held_back"] and Message.from_dict(findings["held_back"]),
    }
    return shown | {"advice": [*_advice(shown)]}


def _share_known_again(new: Classifier, old: Classifier) -> float:
    """A model in format 1 does not list its texts, so only their number can be compared."""
    if old.trained_on_ is None or new.trained_on_ is None or not len(old.trained_on_):
        return new.summary_.rows / max(old.summary_.rows, 1)
    return float(np.isin(old.trained_on_, new.trained_on_).mean())


def _tested(answers: Counter[tuple[str, str]]) -> Counter[str]:
    tested = Counter[str]()
    for (truth, _), count in answers.items():
        tested[truth] += count
    return tested


def _scores(answers: Counter[tuple[str, str]], sizes: Counter[str]) -> Iterator[dict[str, Any]]:
    tested = _tested(answers)
    mistaken = {truth: said for (truth, said), _ in answers.most_common()[::-1] if truth != said}
    for name, rows in sizes.items():
        right = answers[name, name]
        yield {
            "name": name,
            "rows": rows,
            "tested": tested[name],
            "right": right,
            "recall": right / tested[name] if tested[name] else None,
            "taken_for": mistaken.get(name),
        }


def _confused(answers: Counter[tuple[str, str]]) -> list[dict[str, Any]]:
    truth, said = ([pair[side] for pair in answers.elements()] for side in (0, 1))
    pairs = confused_pairs(truth, said)
    return [{"names": [a, b], "count": rows, "share": share} for a, b, rows, share in pairs]


def _advice(shown: Mapping[str, Any]) -> Iterator[Message]:
    if shown["accuracy"] is None:
        yield Message("models.advise_more_rows")
    elif not shown["routed_share"]:
        yield Message("models.advise_none_routed", precision=shown["asked_precision"])
    if shown["on_trial"]:
        yield Message("models.advise_trial", names=some(shown["on_trial"]), fewest=FEWEST_TO_VOUCH)
    thin = [one["name"] for one in shown["scores"] if one["rows"] < FEW_ROWS]
    if thin and shown["accuracy"] is not None:
        yield Message("models.advise_thin", count=len(thin), fewest=FEW_ROWS, names=some(thin, 5))
    if shown["confused"]:
        first, second = shown["confused"][0]["names"]
        yield Message("models.advise_merging", first=first, second=second)
    yield Message("models.advise_using")
