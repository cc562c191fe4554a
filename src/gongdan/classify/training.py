"""Training a classifier, and measuring how far it can be trusted."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from gongdan.classify.corrections import Earlier
from gongdan.classify.examples import ClassifierMethod, Examples
from gongdan.classify.fast.cross_validation import fit_linear
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories, as_paths, name_of, some
from gongdan.classify.splits import latest_fold, random_folds, repeat_groups
from gongdan.errors import InputError
from gongdan.learning.calibration import fit_inverse_temperature, most_likely
from gongdan.learning.held_out import HeldOut
from gongdan.learning.method_settings import FOR_CLASSIFIERS
from gongdan.learning.metrics import check_precision, score_labels, threshold_for
from gongdan.learning.options import Options, Reuse
from gongdan.learning.registry import classifier_class
from gongdan.messages import Language, Message
from gongdan.tables.cells import as_time
from gongdan.text.folding import bare_forms
from gongdan.text.identity import fingerprints
from gongdan.text.inputs import as_rows, as_texts

log = logging.getLogger(__name__)

MAX_CLASSES = 2000
THIN_CLASS_ROWS = 5
FEWEST_TO_MEASURE = 30
_UNCALIBRATED_INVERSE_TEMPERATURE = 3.0
# The share of routable tickets given up so that unfamiliar texts are caught.
_LEAST_FAMILIAR_SHARE = 0.02
_LEAST_FAMILIARITY = 0.15


@dataclass(frozen=True)
class Summary:
    """What training measured on rows that it held out; None where it could not."""

    rows: int
    classes: int
    unlabelled_rows: int
    empty_rows: int
    validation: str
    validation_rows: int
    accuracy: float | None
    macro_f1: float | None
    routed_share: float
    routed_precision: float | None
    stray_label_share: float
    level_accuracy: list[float]
    chosen: dict[str, Any]
    notes: list[str]
    against_earlier: dict[str, Any] | None = None
    corrections: int = 0
    stored_notes: list[dict[str, Any]] = field(default_factory=list)

    @property
    def messages(self) -> list[Message]:
        """The notes, to word in any language. Formats 1 and 2 have them in English only."""
        stored = [*map(Message.from_dict, self.stored_notes)]
        return stored or [Message("training.as_saved", text=note) for note in self.notes]


@dataclass
class RoutingRules:
    """When a ticket may be routed unseen, and the columns that the model was trained on."""

    inverse_temperature: float
    threshold: float | None
    least_familiarity: float
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    date_column: str | None = None


class Trained(NamedTuple):
    """The parts of a fitted `Classifier`."""

    categories: Categories
    linear: LinearModel
    method: ClassifierMethod | None
    rules: RoutingRules
    summary: Summary
    trained_on: np.ndarray


@dataclass(frozen=True)
class Prepared:
    examples: Examples
    categories: Categories
    rows: list[int]  # each example's place in the input
    unlabelled: int
    empty: int


def prepare(
    given_texts: Iterable[Any], labels: Iterable[Any], dates: Iterable[Any] | None, seed: int
) -> Prepared:
    texts, paths = as_texts(given_texts), as_paths(labels)
    times = None if dates is None else as_rows(dates)
    if len(texts) != len(paths) or (times is not None and len(times) != len(texts)):
        raise InputError(f"There are {len(texts)} texts; give as many labels, and dates if any.")
    bare = bare_forms(texts)
    usable = {row: path for row, path in enumerate(paths) if path and bare[row]}
    categories = Categories.of(list(usable.values()))
    if len(categories.paths) > MAX_CLASSES:
        raise InputError(
            f"The labels have {len(categories.paths):,} different values, past the limit of "
            f"{MAX_CLASSES:,} classes. Check that the label column is the right one."
        )
    texts, targets = [texts[row] for row in usable], categories.numbers(list(usable.values()))
    groups = repeat_groups([bare[row] for row in usable])
    if times is None:
        folds = random_folds(groups, targets, seed)
    else:
        folds = latest_fold(groups, [_sortable(times[row]) for row in usable])
    classes = [tuple(map(str, path)) for path in categories.paths]
    unlabelled = paths.count(None)
    return Prepared(
        Examples(texts, targets, classes, folds, groups),
        categories,
        list(usable),
        unlabelled,
        len(paths) - len(usable) - unlabelled,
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
    familiarity = np.zeros(len(examples.texts))
    familiarity[linear.held_out.rows] = linear.familiarity
    trust = _measure(
        held, examples.targets[held.rows], familiarity[held.rows], linear.ceiling, precision
    )
    notes = list(_notes(data, held, trust, precision))
    rules = RoutingRules(trust.inverse_temperature, trust.threshold, trust.least_familiarity)
    levels = _level_scores(data, held) if len(held.rows) >= FEWEST_TO_MEASURE else []
    summary = Summary(
        rows=len(examples.texts),
        classes=len(examples.classes),
        unlabelled_rows=data.unlabelled,
        empty_rows=data.empty,
        validation="random" if dates is None else "latest",
        validation_rows=len(np.unique(held.rows)),
        accuracy=levels[-1].accuracy if levels else None,
        macro_f1=levels[-1].macro_f1 if levels else None,
        routed_share=trust.routed_share,
        routed_precision=trust.routed_precision,
        stray_label_share=trust.stray_share,
        level_accuracy=[level.accuracy for level in levels] if len(levels) > 1 else [],
        chosen={**linear.held_out.chosen, **options.settings, **held.chosen},
        notes=[note.say(Language.ENGLISH, terminal=True) for note in notes],
        stored_notes=[note.as_dict() for note in notes],
        against_earlier=_beside(earlier, data, held) if earlier else None,
    )
    seen = np.unique(fingerprints(examples.texts))
    return Trained(data.categories, linear.model, fitted, rules, summary, seen)


def _beside(earlier: Earlier, data: Prepared, held: HeldOut) -> dict[str, Any]:
    (rows, places), names = np.unique(held.rows, return_index=True), data.categories.names
    return earlier.beside(
        [data.examples.texts[row] for row in rows],
        [names[number] for number in data.examples.targets[rows]],
        [names[number] for number in held.scores[places].argmax(axis=1)],
    )


@dataclass(frozen=True)
class _Trust:
    inverse_temperature: float = _UNCALIBRATED_INVERSE_TEMPERATURE
    stray_share: float = 0.0
    threshold: float | None = None
    least_familiarity: float = _LEAST_FAMILIARITY
    routed_share: float = 0.0
    routed_precision: float | None = None


def _measure(
    held: HeldOut, targets: np.ndarray, familiarity: np.ndarray, ceiling: float, precision: float
) -> _Trust:
    if len(targets) < FEWEST_TO_MEASURE:
        return _Trust()
    inverse_temperature = fit_inverse_temperature(held.scores, targets, ceiling)
    numbers, confidence = most_likely(held.scores, inverse_temperature)
    right = (numbers == targets) / ceiling
    threshold = threshold_for(confidence, right, precision)
    if threshold is None:
        return _Trust(inverse_temperature, 1 - ceiling)
    # However accurate the rest, an answer that is probably wrong is not routed.
    threshold = max(threshold, min(0.5, precision))
    sure = confidence >= threshold
    if not (sure & (familiarity >= _LEAST_FAMILIARITY)).any():
        return _Trust(inverse_temperature, 1 - ceiling)
    least = float(
        np.clip(np.quantile(familiarity[sure], _LEAST_FAMILIAR_SHARE), _LEAST_FAMILIARITY, 0.6)
    )
    routed = sure & (familiarity >= least)
    return _Trust(
        inverse_temperature,
        1 - ceiling,
        threshold,
        least,
        float(routed.mean()),
        float(right[routed].mean()),
    )


def _level_scores(data: Prepared, held: HeldOut) -> list[Any]:
    truth, predicted = data.examples.targets[held.rows], held.scores.argmax(axis=1)
    levels = []
    for depth in range(1, data.categories.depth + 1):
        names = np.array([name_of(path[:depth]) for path in data.examples.classes])
        levels.append(score_labels(names[truth].tolist(), names[predicted].tolist()))
    return levels


def _notes(data: Prepared, held: HeldOut, trust: _Trust, precision: float) -> Iterator[Message]:
    if len(held.rows) < FEWEST_TO_MEASURE:
        yield Message("training.not_measured", fewest=FEWEST_TO_MEASURE, rows=len(held.rows))
    elif trust.threshold is None:
        yield Message("training.no_threshold", precision=precision)
    if trust.stray_share:
        yield Message("training.stray_labels", share=trust.stray_share)
    names, targets = np.array(data.categories.names), data.examples.targets
    sizes, tested = (np.bincount(t, minlength=len(names)) for t in (targets, targets[held.rows]))
    if thin := names[sizes < THIN_CLASS_ROWS].tolist():
        yield Message("training.thin", count=len(thin), fewest=THIN_CLASS_ROWS, names=some(thin))
    if untested := names[tested == 0].tolist():
        yield Message("training.untested", count=len(untested), names=some(untested))


def _sortable(date: object) -> float:
    if isinstance(date, int | float) and not np.isnan(date):
        return date
    if (time := as_time(date)) is None:
        raise InputError(f"'{date}' is not a date with the year first, such as 2024-01-31.")
    return (time - time.min).total_seconds()
