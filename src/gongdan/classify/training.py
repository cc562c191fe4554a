"""Training a classifier, and measuring how far it can be trusted."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gongdan.classify.corrections import Earlier
from gongdan.classify.evaluating import level_scores
from gongdan.classify.examples import ClassifierMethod, Examples
from gongdan.classify.fast.cross_validation import Tuned, fit_linear
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories, some
from gongdan.classify.preparing import Prepared
from gongdan.classify.routing import RoutingRules
from gongdan.classify.self_training import fit_with_pile
from gongdan.classify.summary import Summary, class_notes, trust_notes
from gongdan.classify.trust import FEWEST_TO_MEASURE, Answers, Trust, measure_trust, rows_needed
from gongdan.encoder.sentences import sentence_encoder
from gongdan.learning.calibration import fit_inverse_temperature, most_likely
from gongdan.learning.held_out import HeldOut, too_few_to_validate
from gongdan.learning.method_settings import FOR_CLASSIFIERS
from gongdan.learning.metrics import merit
from gongdan.learning.registry import ACCURATE, classifier_class
from gongdan.learning.training_options import Options, Reuse
from gongdan.messages import Language, Message
from gongdan.report.evaluation import Evaluation
from gongdan.text.identity import fingerprints

log = logging.getLogger(__name__)

# A second problem is reported in about this share of the history's own tickets.
_DIVIDED_SHARE = 0.02
_FEWEST_WITHOUT_PILE, _FEWEST_TO_TUNE = 400, 1000


class Trained(NamedTuple):
    """The parts of a fitted `Classifier`."""

    categories: Categories
    linear: LinearModel
    method: ClassifierMethod | None
    rules: RoutingRules
    summary: Summary
    trained_on: np.ndarray
    held_out: Evaluation | None


def train(
    data: Prepared, method: str, precision: float, options: Options, earlier: Earlier | None = None
) -> Trained:
    """Fit the linear model, then any other method, and set the rules from held-out rows."""
    method_class, options = classifier_class(method), options.for_method(method, FOR_CLASSIFIERS)
    examples, options = data.examples, replace(options, reuse=options.reuse or Reuse())
    # With few labels, an encoder does more good by reading the pile than by being tuned.
    if method == ACCURATE and data.pile is not None and len(examples.texts) < _FEWEST_TO_TUNE:
        method_class = None
    if method_class:
        method_class.check(options)
    rows = len(examples.texts) + len(data.pile or ())
    log.info(stage := Message("training.stage_linear", rows=rows))
    options.report(0.05, stage)
    if method_class and not len(examples.texts):
        raise too_few_to_validate(method)
    linear = fit_linear(examples, options) if method_class else _best_linear(data, options)
    if method_class:
        options.report(0.2, Message("training.stage_method", method=method))
    fitted, held = method_class.fit(examples, options) if method_class else (None, linear.held_out)

    options.report(0.9, Message("training.stage_measuring"))
    answers = _counted_answers(examples, linear, held)
    if data.skipped:
        scores, familiarity = linear.model.scores(data.skipped)
        answers = answers.with_unchecked(
            fitted.scores(data.skipped) if fitted else scores, familiarity
        )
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
    linear.model.learn_words(examples.texts)
    return Trained(data.categories, linear.model, fitted, rules, summary, seen, held_out)


def _best_linear(data: Prepared, options: Options) -> Tuned:
    """From the pile too, unless the labels alone do better."""
    examples = data.examples
    if data.pile is None:
        return fit_linear(examples, options)
    encode = None
    if options.encoder or options.method == ACCURATE:
        encode = sentence_encoder(options.encoder, data.pile).vectors
    rivalled = len(examples.texts) >= _FEWEST_WITHOUT_PILE
    test = rivalled or np.count_nonzero(examples.counted) >= FEWEST_TO_MEASURE
    with_pile = fit_with_pile(examples, data.pile, encode, options, bool(test))

    def quality(tuned: Tuned) -> float:
        return merit(examples.targets[tuned.held_out.rows], tuned.held_out.scores.argmax(axis=1))

    # The labels alone were tuned on these same rows, and so must win clearly.
    alone = fit_linear(examples, options) if rivalled else None
    return alone if alone and quality(alone) > quality(with_pile) + 0.01 else with_pile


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
        *_sample_notes(data, answers, trust, precision),
        *[Message("training.set_wordings")] * (data.set_wordings and trust.threshold is not None),
    ]
    if data.pile is None:
        notes += class_notes(data.categories.names, examples.targets, answers.targets[checked])
    if names := [str(entry.name) for entry in data.rowless]:
        notes.append(Message("starting.rowless", names=some(names)))
    figures = held_out.figures() if held_out else {}
    return Summary(
        rows=len(examples.texts),
        classes=len(examples.classes) + len(data.rowless),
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
        repeated_rows=int(np.count_nonzero(~examples.counted)) - data.unfair,
        chosen={},
        notes=[note.say(Language.ENGLISH, terminal=True) for note in notes],
        stored_notes=[note.as_dict() for note in notes],
    )


def _sample_notes(
    data: Prepared, answers: Answers, trust: Trust, precision: float
) -> Iterator[Message]:
    checked = answers.targets >= 0
    rows = len(np.unique(answers.rows[checked]))
    if data.skipped:
        yield Message("starting.skipped", rows=len(data.skipped))
    if data.unfair:
        yield Message("starting.unfair", rows=data.unfair)
    if trust.threshold is None and (data.unfair or data.pile is not None):
        numbers, confidence = most_likely(answers.scores, trust.inverse_temperature)
        more = rows_needed(confidence, numbers == answers.targets, precision)
        # Too few rows to measure were not scored at all, but they count.
        unscored = np.count_nonzero(data.examples.counted) - rows
        yield Message("starting.more_random", rows=max(more - int(unscored), 10))
    else:
        yield from trust_notes(trust, rows, precision)


def _beside(earlier: Earlier, data: Prepared, held: HeldOut) -> dict[str, Any]:
    (rows, places), names = np.unique(held.rows, return_index=True), data.categories.names
    return earlier.beside(
        [data.examples.texts[row] for row in rows],
        [names[number] for number in data.examples.targets[rows]],
        [names[number] for number in held.scores.argmax(axis=1)[places]],
    )
