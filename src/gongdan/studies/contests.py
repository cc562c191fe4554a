"""The two jobs that methods are compared on, each with its rows and its splits."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from gongdan.classify.classifier import Classifier
from gongdan.classify.evaluating import spelled_like
from gongdan.classify.labels import as_paths, name_of
from gongdan.classify.preparing import prepare
from gongdan.classify.splits import random_folds
from gongdan.classify.ticket_tables import Tickets
from gongdan.errors import InputError
from gongdan.learning import method_settings, registry
from gongdan.learning.held_out import Split
from gongdan.learning.training_options import Options
from gongdan.match.matcher import ANSWERS, Matcher
from gongdan.match.pairs import Pairs, labelled_pairs, with_splits

HELD_OUT_FOLDS = 5  # a hold-out is the first of this many


class Contest(Protocol):
    """Labelled rows, their splits, and how to train and test a method on them."""

    METHODS: ClassVar[Mapping[str, object]]
    SETTINGS: ClassVar[Mapping[str, Mapping[str, Any]]]
    USUAL: ClassVar[tuple[str, ...]]
    truth: list[str]
    groups: list[str]  # a category for each row, or none at all
    splits: list[Split]

    def fingerprint(self) -> str:
        """A digest of the rows, which tells whether a kept run is still good."""

    def train(self, rows: np.ndarray, method: str, options: Options) -> Any:
        """A method's model, trained on the given rows."""

    def load(self, folder: Path) -> Any:
        """The model saved in a folder."""

    def predict(self, model: Any, rows: np.ndarray) -> list[str]:
        """The model's label for each of the given rows."""


@dataclass
class TicketContest:
    """Classifying tickets."""

    texts: list[str]
    paths: list[Any]
    truth: list[str]
    groups: list[str]
    splits: list[Split]

    METHODS: ClassVar[Mapping[str, object]] = registry.CLASSIFIERS
    SETTINGS: ClassVar[Mapping[str, Mapping[str, Any]]] = method_settings.FOR_CLASSIFIERS
    USUAL: ClassVar[tuple[str, ...]] = (registry.FAST, "textcnn", "bilstm")

    @classmethod
    def of(cls, table: Tickets, test: Tickets | None, folds: int | None, seed: int) -> Self:
        """Split by a test table, else into `folds`, else by holding out a fifth."""
        data = prepare(table.texts, table.labels, None, seed)
        texts, every = data.examples.texts, np.arange(len(data.rows))
        paths = [data.categories.paths[number] for number in data.examples.targets]
        if test:
            labelled = [(t, p) for t, p in zip(test.texts, as_paths(test.labels), strict=True) if p]
            texts = texts + [text for text, _ in labelled]
            paths += spelled_like(data.categories, [path for _, path in labelled])
            splits = [Split(every, np.arange(len(every), len(texts)))]
        else:
            count = folds or HELD_OUT_FOLDS
            dealt = random_folds(data.examples.groups, data.examples.targets, seed, count)
            splits = [Split(every[dealt != n], every[dealt == n]) for n in range(folds or 1)]
        return cls(texts, paths, [*map(name_of, paths)], [], _checked(splits, folds))

    def fingerprint(self) -> str:
        """A digest of the rows, which tells whether a kept run is still good."""
        return _digest(self.texts, self.truth)

    def train(self, rows: np.ndarray, method: str, options: Options) -> Classifier:
        """A method's classifier, trained on the given rows."""
        texts, paths = _taken(self.texts, rows), _taken(self.paths, rows)
        return Classifier(method, **_parameters(options)).fit(texts, paths, reuse=options.reuse)

    def load(self, folder: Path) -> Classifier:
        """The classifier saved in a folder."""
        return Classifier.load(folder)

    def predict(self, model: Classifier, rows: np.ndarray) -> list[str]:
        """The classifier's label for each of the given rows."""
        return _taken(model.categories_.names, model.classify(_taken(self.texts, rows)).numbers)


@dataclass(frozen=True)
class PairRows:
    """Labelled pairs as a table holds them, with any category of each."""

    firsts: list[str]
    seconds: list[str]
    answers: np.ndarray
    categories: list[str]

    def usable(self, seed: int) -> tuple[Pairs, list[str]]:
        """The pairs that can be learned from, and their categories."""
        pairs = labelled_pairs(self.firsts, self.seconds, self.answers, seed)
        keys = zip(self.firsts, self.seconds, strict=True)
        category = dict(zip(keys, self.categories, strict=False))
        kept = zip(pairs.firsts, pairs.seconds, strict=True)
        return pairs, [category[pair] for pair in kept] if category else []


@dataclass
class PairContest:
    """Telling whether two questions are the same."""

    firsts: list[str]
    seconds: list[str]
    truth: list[str]
    groups: list[str]
    splits: list[Split]
    seed: int

    METHODS: ClassVar[Mapping[str, object]] = registry.MATCHERS
    SETTINGS: ClassVar[Mapping[str, Mapping[str, Any]]] = method_settings.FOR_MATCHERS
    USUAL: ClassVar[tuple[str, ...]] = (registry.FAST, "fused-similarity")

    @classmethod
    def of(cls, table: PairRows, test: PairRows | None, folds: int | None, seed: int) -> Self:
        """Split by a test table, else into `folds`, else by holding out a fifth."""
        pairs, groups = table.usable(seed)
        firsts, seconds, same = pairs.firsts, pairs.seconds, pairs.same.tolist()
        if test:
            more, categories = test.usable(seed)
            splits = [Split(np.arange(len(same)), len(same) + np.arange(len(more.same)))]
            groups = [""] * len(same) + categories if categories else []
            firsts, seconds = firsts + more.firsts, seconds + more.seconds
            same += more.same.tolist()
        else:
            splits = with_splits(pairs, seed, folds or HELD_OUT_FOLDS).splits[: folds or 1]
        return cls(firsts, seconds, _taken(ANSWERS, same), groups, _checked(splits, folds), seed)

    def fingerprint(self) -> str:
        """A digest of the rows, which tells whether a kept run is still good."""
        return _digest(self.firsts, self.seconds, self.truth, [str(self.seed)])

    def train(self, rows: np.ndarray, method: str, options: Options) -> Matcher:
        """A method's matcher, trained on the given rows."""
        answers = np.array([ANSWERS.index(answer) for answer in _taken(self.truth, rows)])
        sides = _taken(self.firsts, rows), _taken(self.seconds, rows)
        pairs = labelled_pairs(*sides, answers, self.seed)
        return Matcher(method, **_parameters(options)).fit_pairs(pairs, options.reuse)

    def load(self, folder: Path) -> Matcher:
        """The matcher saved in a folder."""
        return Matcher.load(folder)

    def predict(self, model: Matcher, rows: np.ndarray) -> list[str]:
        """The matcher's label for each of the given rows."""
        probabilities = model.probabilities(_taken(self.firsts, rows), _taken(self.seconds, rows))
        return _taken(ANSWERS, (probabilities >= model.threshold_).tolist())


def _parameters(options: Options) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("encoder", "time_budget", "settings", "seed")}


def _taken(values: Sequence[Any], rows: Any) -> list[Any]:
    return [values[row] for row in rows]


def _checked(splits: list[Split], folds: int | None) -> list[Split]:
    if len(splits) < (folds or 1) or not all(len(side) for split in splits for side in split):
        raise InputError("studies.too_few_rows")
    return splits


def _digest(*columns: Sequence[str]) -> str:
    return hashlib.blake2b(ascii(columns).encode("ascii"), digest_size=16).hexdigest()
