"""Training a classifier, and measuring how far it can be trusted."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gongdan.classify.corrections import Earlier
from gongdan.classify.evaluation import level_scores
from gongdan.classify.examples import ClassifierMethod, Examples
from gongdan.classify.fast.cross_validation import Tuned, fit_linear
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories, as_paths
from gongdan.classify.near_repeats import find_near_repeats
from gongdan.classify.routing import RoutingRules
from gongdan.classify.splits import latest_fold, random_folds
from gongdan.classify.summary import Summary, class_notes, trust_notes
from gongdan.classify.trust import FEWEST_TO_MEASURE, Answers, Trust, measure_trust
from gongdan.errors import InputError
from gongdan.learning.calibration import fit_inverse_temperature, most_likely
from gongdan.learning.held_out import HeldOut
from gongdan.learning.method_settings import FOR_CLASSIFIERS
from gongdan.learning.metrics import check_precision
from gongdan.learning.options import Options, Reuse
from gongdan.learning.registry import classifier_class
from gongdan.messages import Language, Message
from gongdan.report.evaluation import Evaluation
from gongdan.tables.cells import as_time
from gongdan.text.folding import bare_forms
from gongdan.text.identity import fingerprints
from gongdan.text.inputs import as_rows, as_texts

log = logging.getLogger(__name__)

# A second problem is reported in about this share of the history's own tickets.
_DIVIDED_SHARE = 0.02


class Trained(NamedTuple):
    """The parts of a fitted `Classifier`."""

    categories: Categories
    linear: LinearModel
    method: ClassifierMethod | None
    rules: RoutingRules
    summary: Summary
    trained_on: np.ndarray
    held_out: Evaluation | None


@dataclass(frozen=True)
class Prepared:
    """The rows that have a text and a label, with their folds, and a count of the others."""

    examples: Examples
    categories: Categories
    rows: list[int]  # each example's place in the input
    unlabelled: int
    empty: int
    dated: bool
    set_wordings: bool


def prepare(
    given_texts: Iterable[Any], labels: Iterable[Any], dates: Iterable[Any] | None, seed: int
) -> Prepared:
    """Check the input, and deal its rows into folds with every repeat beside its original."""
    texts, paths = as_texts(given_texts), as_paths(labels)
    times = None if dates is None else as_rows(dates)
    if len(texts) != len(paths) or (times is not None and len(times) != len(texts)):
        raise InputError("classify.unequal_lengths", texts=len(texts))
    bare = bare_forms(texts)
    usable = {row: path for row, path in enumerate(paths) if path and bare[row]}
    categories = Categories.of(list(usable.values()))
    texts, targets = [texts[row] for row in usable], categories.numbers(list(usable.values()))
    groups, counted, set_wordings = find_near_repeats([bare[row] for row in usable], targets)
    if times is None:
        folds = random_folds(groups, targets, seed)
    else:
        folds = latest_fold(groups, [_sortable(times[row]) for row in usable])
    classes = [tuple(map(str, path)) for path in categories.paths]
    unlabelled = paths.count(None)
    return Prepared(
        Examples(texts, targets, classes, folds, groups, counted),
        categories,
        list(usable),
        unlabelled,
        len(paths) - len(usable) - unlabelled,
        times is not None,
        set_wordings,
    )


def train(
    texts: Iterable[Any],
    labels: Iterable[Any],
    dates: Iterable[Any] | None,
    method: str,
    precision: float,
    options: Options,
    earlier: Earlier | None = None,
) -> Trained:
    """Fit the linear model, then any other method, and set the rules from held-out rows."""
    check_precision(precision)
    method_class, options = classifier_class(method), options.for_method(method, FOR_CLASSIFIERS)
    data = prepare(texts, labels, dates, options.seed)
    if method_class:
        method_class.check(options)
    examples = data.examples
    options = replace(options, reuse=options.reuse or Reuse())
    log.info(stage := Message("training.stage_linear", rows=len(examples.texts)))
    options.report(0.05, stage)
    linear = fit_linear(examples, options)
    if method_class:
        options.report(0.2, Message("training.stage_method", method=method))
    fitted, held = method_class.fit(examples, options) if method_class else (None, linear.held_out)

    options.report(0.9, Message("training.stage_measuring"))
    answers = _counted_answers(examples, linear, held)
    trust = measure_trust(answers, precision, data.set_wordings)
    rules = RoutingRules(trust.inverse_temperature, trust.threshold, trust.least_familiarity)
    divided = _set_division(rules, examples, linear, is_linear=fitted is None)
    held_out = _evaluation(data, answers, trust)
    summary = replace(
        _summary(data, answers, trust, held_out, precision),
        routed_share=trust.routed_share * (1 - divided),
        chosen={**linear.held_out.chosen, **options.settings, **held.chosen},
        against_earlier=_beside(earlier, data, held) if earlier else None,
    )
    seen = np.unique(fingerprints(examples.texts))
    return Trained(data.categories, linear.model, fitted, rules, summary, seen, held_out)


def _counted_answers(examples: Examples, linear: Tuned, held: HeldOut) -> Answers:
    familiarity = np.ones(len(examples.texts))
    familiarity[linear.held_out.rows] = linear.familiarity
    rows = held.rows[counted := examples.counted[held.rows]]
    return Answers(rows, held.scores[counted], examples.targets[rows], familiarity[rows])


def _set_division(rules: RoutingRules, examples: Examples, linear: Tuned, is_linear: bool) -> float:
    """Set how sure both sides of a break must be. Returns the share of tickets that are."""
    rules.sides_inverse_temperature = scale = rules.inverse_temperature
    if not is_linear and len((own := _counted_answers(examples, linear, linear.held_out)).rows):
        scale = fit_inverse_temperature(own.scores, own.targets, linear.ceiling)
        rules.sides_inverse_temperature = scale
    divisions = linear.divisions(scale)
    if len(divisions) < 2 / _DIVIDED_SHARE:
        return 0.0
    # Among few classes, one is likely even for words that say nothing.
    least = 0.4 + 1 / len(examples.classes)
    rules.least_division = float(np.clip(np.quantile(divisions, 1 - _DIVIDED_SHARE), least, 0.95))
    return float(np.mean(divisions > rules.least_division))


def _evaluation(data: Prepared, answers: Answers, trust: Trust) -> Evaluation | None:
    checked, names = answers.targets >= 0, data.categories.names
    if len(np.unique(answers.rows[checked])) < FEWEST_TO_MEASURE:
        return None
    numbers, confidence = most_likely(answers.scores[checked], trust.inverse_temperature)
    truth, paths = answers.targets[checked], data.categories.paths
    familiar = answers.familiarity[checked] >= trust.least_familiarity
    return Evaluation(
        [data.examples.texts[row] for row in answers.rows[checked]],
        [names[number] for number in truth],
        [names[number] for number in numbers],
        confidence,
        familiar & (confidence >= (trust.threshold or np.inf)),
        level_scores([paths[n] for n in truth], [paths[n] for n in numbers], []),
    )


def _summary(
    data: Prepared, answers: Answers, trust: Trust, held_out: Evaluation | None, precision: float
) -> Summary:
    examples, checked = data.examples, answers.targets >= 0
    rows = len(np.unique(answers.rows[checked]))
    notes = [
        *trust_notes(trust, rows, precision),
        *[Message("training.set_wordings")] * data.set_wordings,
        *class_notes(data.categories.names, examples.targets, answers.targets[checked]),
    ]
    figures = held_out.figures() if held_out else {}
    return Summary(
        rows=len(examples.texts),
        classes=len(examples.classes),
        unlabelled_rows=data.unlabelled,
        empty_rows=data.empty,
        validation="latest" if data.dated else "random",
        validation_rows=rows,
        accuracy=figures.get("accuracy"),
        macro_f1=figures.get("macro_f1"),
        routed_share=trust.routed_share,
        routed_precision=trust.routed_precision,
        routed_precision_range=trust.precision_range,
        stray_label_share=trust.stray_share,
        level_accuracy=[level["accuracy"] for level in figures.get("levels", {}).values()],
        repeated_rows=int(np.count_nonzero(~examples.counted)),
        chosen={},
        notes=[note.say(Language.ENGLISH, terminal=True) for note in notes],
        stored_notes=[note.as_dict() for note in notes],
    )


def _beside(earlier: Earlier, data: Prepared, held: HeldOut) -> dict[str, Any]:
    (rows, places), names = np.unique(held.rows, return_index=True), data.categories.names
    return earlier.beside(
        [data.examples.texts[row] for row in rows],
        [names[number] for number in data.examples.targets[rows]],
        [names[number] for number in held.scores.argmax(axis=1)[places]],
    )


def _sortable(date: object) -> float:
    if isinstance(date, int | float) and not np.isnan(date):
        return date
    if (time := as_time(date)) is None:
        raise InputError("classify.not_a_date", value=str(date))
    return (time - time.min).total_seconds()
