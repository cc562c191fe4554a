"""The linear model for a desk with few labels: trained on those, and on its pile's surest guesses.

So an encoder that helped to guess is not needed to classify, and is not saved.
"""

from dataclasses import asdict, replace

import numpy as np

from gongdan.classify.examples import NEVER, Examples
from gongdan.classify.fast.cross_validation import Tuned
from gongdan.classify.fast.recipe import FeatureMatrix, Fit, Recipe
from gongdan.classify.pile import Encode, Pile, surest_of_each_class
from gongdan.learning.held_out import HeldOut
from gongdan.learning.training_options import Options
from gongdan.messages import Message

_RECIPE = Recipe(cost=0.3, bayes=0.2)
_GUESSES_KEPT = 0.85
_LABEL_WEIGHT = 2


def fit_with_pile(
    examples: Examples, pile_texts: list[str], encode: Encode | None, options: Options, test: bool
) -> Tuned:
    """With `test`, each fold is scored by a model that knew neither its labels nor its texts."""
    labelled, texts = len(examples.texts), examples.texts + pile_texts
    classes = len(examples.classes)
    pile = Pile(texts, [examples.wordings[n] for n in range(classes)], encode, options.seed)
    unknown = np.append(examples.targets, np.zeros(len(pile_texts), np.int64))
    features = FeatureMatrix(replace(examples, texts=texts, targets=unknown), options.seed)
    recipe = replace(_RECIPE, bayes=0) if features.many_classes else _RECIPE

    def fitted(rows: np.ndarray) -> Fit:
        guesses = pile.guess(rows, targets := examples.targets[rows])
        scores = pile.refined(guesses, rows, targets)[labelled:]
        sure = surest_of_each_class(scores, _GUESSES_KEPT)
        features.relabel(labelled + sure, scores[sure].argmax(axis=1))
        # Where few labels are doubted, those are rather hard rows than slips.
        trusted = rows[
            guesses.trust > 0.5 * min(1, 4 * np.mean(1 - guesses.trust) if len(rows) else 1)
        ]
        return features.fit(np.append(labelled + sure, np.tile(trusted, _LABEL_WEIGHT)), recipe)

    parts = [(np.empty(0, np.int64), np.empty((0, classes), np.float32), np.empty(0))]
    for fold in (folds := np.unique(examples.folds[examples.folds != NEVER])) if test else ():
        options.report(0.2 + 0.6 * fold / len(folds), Message("training.stage_measuring"))
        fit, held = fitted(np.flatnonzero(examples.folds != fold)), examples.folds == fold
        rows = np.flatnonzero(held)
        parts.append((rows, features.scores(fit, rows), features.familiarity(fit, rows)))
    rows, scores, familiarity = map(np.concatenate, zip(*parts, strict=True))
    chosen = asdict(recipe) | {"pile_rows": len(pile_texts), "encoder": encode is not None}
    model = features.model(fitted(np.arange(labelled)))
    return Tuned(model, HeldOut(rows, scores, chosen), familiarity, 1.0, lambda _: np.empty(0))
