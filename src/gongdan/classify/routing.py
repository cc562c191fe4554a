"""From a classifier's scores to its decisions."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from gongdan.classify.category_edits import RETIRED
from gongdan.classify.danger import DangerWords
from gongdan.classify.decisions import Decisions, SecondProblem
from gongdan.classify.fast.scoring import Reading
from gongdan.learning.calibration import most_likely, softmax

if TYPE_CHECKING:
    from gongdan.classify.classifier import Classifier

_SCORES_AT_ONCE = 1 << 24


@dataclass
class RoutingRules:
    """When a ticket may be routed unseen, and the columns that the model was trained on."""

    inverse_temperature: float
    threshold: float | None
    least_familiarity: float
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    date_column: str | None = None
    # The sides of a sentence break are scored by the linear model, whatever the method.
    sides_inverse_temperature: float = 4.0
    least_division: float = 0.7
    on_trial: list[str] = field(default_factory=list)  # categories whose tickets all need review


def category_scores(model: "Classifier", texts: list[str]) -> np.ndarray:
    """A score for each text and category."""
    scores = model.method_.scores(texts) if model.method_ else model.linear_.scores(texts)[0]
    if edits := model.edits_:
        scale = model.rules_.inverse_temperature
        scores = edits.merged(edits.outputs(texts, scores, scale, model.linear_), scale)
    return scores[:, : len(model.categories_.paths)]


def decide(model: "Classifier", texts: list[str], danger: DangerWords) -> Decisions:
    """Each text's category, and whether a person must see it."""
    step, seconds = _SCORES_AT_ONCE // model.linear_.classes, dict[int, SecondProblem]()
    parts = [
        _read(model, texts[start : start + step], danger, start, seconds)
        for start in range(0, len(texts) or 1, step)
    ]
    numbers, confidence, outputs, untried, familiarity, words = (
        map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else parts[0]
    )
    rules, empty = model.rules_, np.isnan(familiarity)
    confidence[empty] = 0
    off_topic = ~(familiarity >= rules.least_familiarity)
    threshold = np.inf if rules.threshold is None else rules.threshold
    needs_review = off_topic | untried | (confidence < threshold)
    if rules.on_trial:
        needs_review |= np.isin(model.categories_.names, rules.on_trial)[numbers]
    alerts = {row: danger.words[words[row]] for row in (words >= 0).nonzero()[0].tolist()}
    if alerts or seconds:
        needs_review[[*alerts, *seconds]] = True
    columns = texts, numbers, confidence, needs_review, empty, off_topic, outputs
    return Decisions(*columns, alerts, seconds, model.categories_, model.linear_)


def _read(
    model: "Classifier",
    texts: list[str],
    danger: DangerWords,
    first_row: int,
    seconds: dict[int, SecondProblem],
) -> tuple[np.ndarray, ...]:
    words, scale = np.full(len(texts), -1), model.rules_.inverse_temperature
    reading = model.linear_.read(
        texts,
        model.rules_.sides_inverse_temperature,
        lambda codes, offsets, rows: danger.find(codes, offsets, words[rows]),
    )
    scores = model.method_.scores(texts) if model.method_ else reading.scores
    if edits := model.edits_:
        scores = edits.outputs(texts, scores, scale, model.linear_)
        # A retired category keeps its probability, so the next best is not made to look sure.
        chances = softmax(edits.merged(scores, scale), scale)
        numbers = chances[:, : len(model.categories_.paths)].argmax(axis=1)
        confidence = chances[np.arange(len(texts)), numbers]
        outputs = np.where(edits.groups == numbers[:, None], scores, -np.inf).argmax(axis=1)
        untried = (outputs >= model.linear_.classes) | (chances.argmax(axis=1) != numbers)
    else:
        numbers, confidence = most_likely(scores, scale)
        outputs, untried = numbers, np.zeros(len(texts), bool)
    seconds |= {first_row + row: found for row, found in _seconds(model, reading, numbers).items()}
    return numbers, confidence, outputs, untried, reading.familiarity, words


def _seconds(
    model: "Classifier", reading: Reading, numbers: np.ndarray
) -> dict[int, SecondProblem]:
    """Of a break's two sides, the one that is not the text's own category."""
    rows, found = (
        (reading.division > model.rules_.least_division).nonzero()[0],
        dict[int, SecondProblem](),
    )
    if not len(rows):
        return found
    groups = model.edits_.groups.tolist() if model.edits_ else range(model.linear_.classes)
    for row, own, (before, after, position) in zip(
        rows.tolist(), numbers[rows].tolist(), reading.sides[rows].tolist(), strict=True
    ):
        if groups[before] == groups[after]:
            continue
        if groups[after] not in (own, RETIRED):
            found[row] = SecondProblem(groups[after], after, slice(position, None))
        elif groups[before] not in (own, RETIRED):
            found[row] = SecondProblem(groups[before], before, slice(position))
    return found
