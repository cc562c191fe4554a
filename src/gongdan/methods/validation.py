"""The rows that a method too slow to cross-validate holds out to check itself on."""

import numpy as np

from gongdan.errors import InputError
from gongdan.methods.protocols import Examples, HeldOut, Options, Pairs, Split

_FEWEST = 30
_ROWS = (400, 3000)  # an eighth of the rows, within these bounds where possible
_PAIRS = (500, 2500)  # a tenth of the pairs, likewise


def validation_rows(examples: Examples, held: HeldOut, options: Options) -> HeldOut:
    """Part of the linear model's first fold, in whole groups of repeats."""
    first_fold = examples.folds[held.rows] == 0
    if first_fold.sum() < _FEWEST:
        raise _too_few(options, "rows")
    share = np.clip(len(examples.texts) / 8, *_ROWS) / first_fold.sum()
    drawn = np.random.default_rng(options.seed).random(examples.groups.max() + 1) < share
    chosen = first_fold & drawn[examples.groups[held.rows]]
    return HeldOut(held.rows[chosen], held.scores[chosen], {})


def text_split(examples: Examples, held: HeldOut, options: Options) -> Split:
    test = validation_rows(examples, held, options).rows
    return Split(np.delete(np.arange(len(examples.texts)), test), test)


def pair_split(pairs: Pairs, options: Options) -> Split:
    if not pairs.splits or len(pairs.splits[0].test) < _FEWEST:
        raise _too_few(options, "pairs, of different questions,")
    return pairs.holding_out(pairs.splits[0].test[: int(np.clip(len(pairs.same) / 10, *_PAIRS))])


def _too_few(options: Options, what: str) -> InputError:
    return InputError(
        f"`{options.method}` needs about {5 * _FEWEST} labelled {what} to check itself on. "
        "Use --method fast until there are more."
    )
