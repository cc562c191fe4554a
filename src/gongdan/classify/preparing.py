"""From a user's rows to examples: checked, dealt into folds, and marked as a fair sample or not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gongdan.classify.category_lists import Category
from gongdan.classify.examples import Examples
from gongdan.classify.labels import LEVEL_SEPARATOR, Categories, Path, as_paths, name_of, some
from gongdan.classify.near_repeats import find_near_repeats
from gongdan.classify.pile import MOST_LABELS, room_for_rows
from gongdan.classify.splits import latest_fold, random_folds
from gongdan.errors import InputError
from gongdan.tables.cells import as_time
from gongdan.text.folding import bare_forms
from gongdan.text.inputs import as_rows, as_texts

# How a row came to be labelled. Only the first is a fair sample of the tickets.
RANDOM, PICKED, GUESS = DRAWS = ("random", "picked", "guess")
# With this share of the rows labelled, nobody chose which; nor does anyone choose thousands.
_WHOLE_HISTORY, _WHOLE_LONG_HISTORY = 0.9, 0.5
_FEWEST_IN_A_PILE = 10


@dataclass(frozen=True)
class Prepared:
    """The rows that have a text and a label, with their folds, and what is known of the others."""

    examples: Examples
    categories: Categories
    rows: list[int]  # each example's place in the input
    unlabelled: int
    empty: int
    dated: bool
    set_wordings: bool
    unfair: int  # labelled rows that may not validate
    skipped: list[str]  # texts that were drawn at random, and then got no label
    pile: list[str] | None = None  # unlabelled texts to learn from; None for a whole history
    rowless: list[Category] = field(default_factory=list)  # listed, but not in a whole history


def prepare(
    given_texts: Iterable[Any],
    labels: Iterable[Any] | None,
    dates: Iterable[Any] | None,
    seed: int,
    listed: Sequence[Category] | None = None,
    drawn: Iterable[str | None] | None = None,
) -> Prepared:
    """Check the input, and deal its rows into folds with every repeat beside its original."""
    texts, times = as_texts(given_texts), None if dates is None else as_rows(dates)
    paths = as_paths([None] * len(texts) if labels is None else labels)
    if len(texts) != len(paths) or (times is not None and len(times) != len(texts)):
        raise InputError("classify.unequal_lengths", texts=len(texts))
    bare, draws = bare_forms(texts), as_draws(drawn, len(texts))
    rows = [row for row, path in enumerate(paths) if path and bare[row]]
    known = {bare[row] for row in rows}
    waiting = [row for row, form in enumerate(bare) if form and form not in known]
    share = len(rows) / max(len(rows) + len(waiting), 1)
    whole = share >= (_WHOLE_HISTORY if len(rows) <= MOST_LABELS else _WHOLE_LONG_HISTORY)
    categories, wordings = None, dict[int, str]()
    if listed:
        categories, wordings = listed_categories(listed, len(paths[rows[0]] or ()) if rows else 1)
        paths = listed_labels(categories, paths)
    used = [path for row in rows if (path := paths[row])]
    has_pile = bool(listed) and len(rows) <= MOST_LABELS and not (whole and len(set(used)) > 1)
    if has_pile:
        check_pile(len(rows) + len(waiting), len(wordings))
    trained = categories if categories and has_pile else Categories.of(used)
    targets, forms = trained.numbers(used), [bare[row] for row in rows]

    # Rows that a person chose, or that were chosen for being hard, say nothing of the others.
    ordinary = draws[rows] == ""
    as_filed = (whole or not listed) and ordinary.sum() > 2 * np.count_nonzero(draws)
    fair = (draws[rows] == RANDOM) | (ordinary & as_filed)
    others = [bare[row] for row in waiting] if has_pile else []
    groups, counted, set_wordings = find_near_repeats(
        forms + others, np.append(targets, np.full(len(others), -1))
    )
    pile = _new_texts(groups, len(rows), room_for_rows(len(trained.paths)), seed)
    groups = np.unique(groups[: len(rows)], return_inverse=True)[1]
    if others or not fair.all():
        counted = fair.copy()
        if fair.any():
            sample = [form for form, is_fair in zip(forms, fair, strict=True) if is_fair]
            counted[fair] = find_near_repeats(sample, targets[fair]).counted
    if times is None or has_pile:
        folds = random_folds(groups, targets, seed, named=has_pile)
    else:
        folds = latest_fold(groups, [_sortable(times[row]) for row in rows])

    wording = dict(zip(categories.paths, wordings.values(), strict=True)) if categories else {}
    examples = Examples(
        [texts[row] for row in rows],
        targets,
        [tuple(map(str, path)) for path in trained.paths],
        folds,
        groups,
        counted,
        {number: wording[path] for number, path in enumerate(trained.paths) if wording},
    )
    learned = {*trained.names}
    return Prepared(
        examples,
        trained,
        rows,
        unlabelled := paths.count(None),
        len(paths) - len(rows) - unlabelled,
        times is not None and not has_pile,
        set_wordings,
        int(np.count_nonzero(~fair)),
        [texts[row] for row in waiting if draws[row] == RANDOM],
        [texts[waiting[place]] for place in pile] if has_pile else None,
        [c for c in listed or () if name_of(_path(c, trained.depth)) not in learned],
    )


def as_draws(drawn: Iterable[str | None] | None, count: int) -> np.ndarray:
    """How each of so many rows was drawn; empty where nothing is said."""
    draws = [""] * count if drawn is None else [how.strip().lower() for how in as_texts(drawn)]
    if len(draws) != count:
        raise InputError("starting.unequal_draws", texts=count, draws=len(draws))
    return np.array(draws, dtype=str)


def check_pile(rows: int, classes: int) -> None:
    """Refuse a pile that is too small to tell its categories apart."""
    if rows < (fewest := max(_FEWEST_IN_A_PILE, classes)):
        raise InputError("starting.small_pile", rows=rows, classes=classes, fewest=fewest)


def listed_categories(listed: Sequence[Category], depth: int) -> tuple[Categories, dict[int, str]]:
    """The list's categories in so many levels, and for each number the words that describe it."""
    wording = {
        _path(entry, depth): f"{str(entry.name).replace(LEVEL_SEPARATOR, ' ')} {entry.description}"
        for entry in listed
    }
    categories = Categories.of(list(wording))
    return categories, {n: wording[path].strip() for n, path in enumerate(categories.paths)}


def listed_labels(categories: Categories, paths: Sequence[Path | None]) -> list[Path | None]:
    """The labels as the list spells them. One that is not in the list is an error."""
    given = list(dict.fromkeys(filter(None, paths)))
    spelling = dict(zip(given, categories.respelled(given), strict=True))
    known = set(categories.paths)
    if unknown := [name_of(path) for path, listed in spelling.items() if listed not in known]:
        raise InputError(
            "starting.unknown_labels", labels=some(unknown), names=some(categories.names)
        )
    return [path and spelling[path] for path in paths]


def _path(entry: Category, depth: int) -> Path:
    if depth == 1:
        return (entry.name,)
    levels = [level.strip() for level in str(entry.name).split(LEVEL_SEPARATOR, depth - 1)]
    return (*levels, *[""] * (depth - len(levels)))


def _new_texts(groups: np.ndarray, labelled: int, room: int, seed: int) -> list[int]:
    """Of the rows after the labelled ones, one from each group that has no label."""
    firsts = np.unique(groups, return_index=True)[1]
    new = np.random.default_rng(seed).permutation(firsts[firsts >= labelled]) - labelled
    return sorted(new[:room].tolist())


def _sortable(date: object) -> float:
    if isinstance(date, int | float) and not np.isnan(date):
        return date
    if (time := as_time(date)) is None:
        raise InputError("classify.not_a_date", value=str(date))
    return (time - time.min).total_seconds()
