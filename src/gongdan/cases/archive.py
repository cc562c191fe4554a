"""A base's stored wordings as evidence of what a new question means."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from gongdan.cases.accurate.hybrid import HybridRetriever
from gongdan.cases.block import NO_ANSWER
from gongdan.cases.retriever import Corpus
from gongdan.cases.view import BaseView
from gongdan.index.ranking import NO_HIT, Ranking
from gongdan.index.terms import terms_of
from gongdan.kernels.hash_table import number_keys
from gongdan.match.neighbourhood import Assessment, Neighbourhood, TermRows, assess, distinct_terms
from gongdan.text.questions import Question, clauses, usual_forms

MOST_NEIGHBOURS, _FEWEST_NEIGHBOURS = 48, 16
_ANSWER_CHARACTERS = 60
_PAIR_WEIGHT = 0.7
_LEAST_WEIGHT = 2.0  # in a base of questions, even the commonest words tell answers apart
_ENCODER_WEIGHT = 0.4  # at most, in choosing the neighbours
_LARGE = 10_000
_SAMPLE = 300
_FEWEST_FOR_A_TEMPLATE = 5
_MOST_KEPT = 200_000


@dataclass(frozen=True)
class Template:
    """The clauses and words that most of a base's questions share, whatever their answer."""

    clauses: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()

    @classmethod
    def of(cls, view: BaseView) -> Self:
        """From a sample with one case for each answer."""
        positions = sampled(view, np.flatnonzero(view.everything.allowed), _SAMPLE)
        keys = view.answer_keys[positions].tolist()
        each = {key or at: at for key, at in zip(keys, positions.tolist(), strict=True)}
        forms = set(
            usual_forms(view.dictionary.unify([view.record(at)[1] for at in each.values()]))
        )
        if len(forms) < _FEWEST_FOR_A_TEMPLATE:
            return cls()
        counts = Counter(clause for form in forms for clause in set(clauses(form)))
        shared = frozenset(clause for clause, n in counts.items() if 2 * n > len(forms))
        rest = [cls(shared).removed(form)[:200] for form in forms]
        counts = Counter(word for form in rest for word in Question(form).content_words)
        return cls(shared, frozenset(word for word, n in counts.items() if n > 0.8 * len(forms)))

    def removed(self, form: str) -> str:
        """The form without the template's clauses, unless it has no others."""
        if not self.clauses or self.clauses.isdisjoint(own := clauses(form)):
            return form
        return ",".join(clause for clause in own if clause not in self.clauses) or form


def sampled(view: BaseView, positions: np.ndarray, count: int) -> np.ndarray:
    """The same few of the positions, in whichever order their cases were added."""
    ties = view.everything.ties[positions]
    few = np.argpartition(ties, count)[:count] if len(ties) > count else np.arange(len(ties))
    return positions[few[np.argsort(ties[few])]]


@dataclass
class Archive:
    """Compares questions with a view's cases. What it has worked out outlives the view."""

    view: BaseView
    template: Template
    _forms: dict[str, str] = field(default_factory=dict)
    _answer_vectors: dict[str, np.ndarray] = field(default_factory=dict)

    def forms(self, texts: Sequence[str]) -> list[str]:
        """The texts' usual forms, in the base's own terms and without its template."""
        forms = usual_forms(self.view.dictionary.unify(texts))
        return [*map(self.template.removed, forms)] if self.template.clauses else forms

    def stored_forms(self, texts: Sequence[str]) -> list[str]:
        """`forms` for texts that will be met again."""
        known = self._forms = self._forms if len(self._forms) < _MOST_KEPT else {}
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, self.forms(new), strict=True))
        return [known[text] for text in texts]

    def forms_at(self, positions: np.ndarray) -> list[list[str]]:
        """The forms of the cases in each row; "" for NO_HIT."""
        distinct = [at for at in np.unique(positions).tolist() if at != NO_HIT]
        forms = self.stored_forms([self.view.record(at)[1] for at in distinct])
        form_at = dict(zip(distinct, forms, strict=True)) | {NO_HIT: ""}
        return [[*map(form_at.__getitem__, row)] for row in positions.tolist()]

    @property
    def width(self) -> int:
        """How many neighbours are weighed. In a large base the few nearest are near enough."""
        return MOST_NEIGHBOURS if len(self.view.answer_keys) < _LARGE else _FEWEST_NEIGHBOURS

    @property
    def encoder(self) -> HybridRetriever | None:
        """The base's retriever, if it has vectors."""
        retriever = self.view.fitted.retriever
        return retriever if isinstance(retriever, HybridRetriever) else None

    def vectors(self, texts: Sequence[str]) -> np.ndarray | None:
        """The encoder's vectors of new texts, if there is an encoder."""
        return self.encoder.vectors(self.view.dictionary.unify(texts)) if self.encoder else None

    def stored_vectors(self, positions: np.ndarray) -> np.ndarray:
        """The encoder's vectors of these cases."""
        main, tail = self.view.everything.gathered
        vectors, early = np.empty((len(positions), main.shape[1]), "f4"), positions < len(main)
        vectors[early], vectors[~early] = (
            main[positions[early]],
            tail[positions[~early] - len(main)],
        )
        return vectors

    def neighbours(
        self, corpus: Corpus, texts: Sequence[str], k: int, vectors: np.ndarray | None
    ) -> Ranking:
        """Each text's k nearest allowed cases."""
        unified, retriever = self.view.dictionary.unify(texts), self.view.fitted.retriever
        if not (retriever and corpus.allowed.any()):
            filtered = corpus is not self.view.everything
            return corpus.lexical.search(unified, k, corpus.allowed if filtered else None)
        if encoder := self.encoder:
            found = encoder.candidates(corpus, unified, k, vectors).ranked(
                min(encoder.encoder_weight, _ENCODER_WEIGHT), k
            )
        else:
            found = retriever.search(corpus, unified, k)
        ranking, width = Ranking.empty(len(texts), k), found.positions.shape[1]
        ranking.positions[:, :width], ranking.scores[:, :width] = found
        return ranking

    def assess(
        self,
        asked: Sequence[tuple[str, str]],
        positions: np.ndarray,
        vectors: np.ndarray | None,
        held: np.ndarray | None = None,
    ) -> Assessment:
        """Weigh `width` positions for each question, which is given with its form.

        In a rehearsal, `held` is each question's own answer key: that answer has one wording less.
        """
        unused = positions == NO_HIT
        distinct, texts = np.unique(np.maximum(positions, 0), return_inverse=True)
        records = [*map(self.view.record, distinct.tolist())]
        keys = self.view.answer_keys[distinct]
        sizes = self.view.wordings(keys)
        # Classes are numbered by their first text, and an answer's own text has a row after all.
        _, first, classes = np.unique(
            np.where(keys == NO_ANSWER, distinct + 1, keys), return_index=True, return_inverse=True
        )
        shared = np.flatnonzero(sizes[first] > 1)
        answers = [records[at][2][:_ANSWER_CHARACTERS] for at in first[shared].tolist()]
        answer_rows = np.full(len(first) + 1, NO_HIT)
        answer_rows[shared] = len(records) + np.arange(len(shared))

        near_classes = np.where(unused, NO_HIT, classes[texts])
        # The nearest classes' answers join their wordings: they say what the question is about.
        leading = _first_distinct(near_classes, positions.shape[1] // 3)
        fewer = held is not None and keys[texts] == held[:, None]
        near = Neighbourhood(
            len(records) + len(answers) + np.arange(len(asked)),
            np.hstack([np.where(unused, NO_HIT, texts), answer_rows[leading]]),
            np.hstack([near_classes, leading]),
            np.hstack([np.maximum(sizes[texts] - fewer, 1), np.zeros_like(leading)]),
        )
        wordings = [record[1] for record in records] + answers
        stored = zip(wordings, self.stored_forms(wordings), strict=True)
        if vectors is not None:
            vectors = np.vstack(
                [self.stored_vectors(distinct), *self._vectors_of(answers), vectors]
            )
        return assess(self._term_rows([*stored, *asked]), near, vectors)

    def _vectors_of(self, answers: list[str]) -> list[np.ndarray]:
        known = self._answer_vectors
        if self.encoder and (new := [answer for answer in answers if answer not in known]):
            known.update(zip(new, self.encoder.vectors(new), strict=True))
        return [known[answer] for answer in answers]

    def _term_rows(self, worded: Sequence[tuple[str, str]]) -> TermRows:
        # The form joins variants. The text keeps what the form drops, such as the 吗 of a question.
        # What both have, the content, so counts more.
        joined = [form if self.template.clauses else f"{text} {form}" for text, form in worded]
        keys, starts = terms_of(self.view.dictionary.unify(joined))
        distinct, numbers = number_keys(keys)
        # A rehearsed question is in the base and a new one is not, so rare terms all weigh alike.
        weights = self.view.everything.lexical.rarities(distinct, fewest=2) + np.float32(
            _LEAST_WEIGHT
        )
        weights[distinct < 0] *= _PAIR_WEIGHT
        numbers, starts, counts = distinct_terms(numbers, starts, len(distinct))
        return TermRows(numbers, starts, 1 + np.log(counts), weights, distinct > 0)


def _first_distinct(values: np.ndarray, count: int) -> np.ndarray:
    """Each row's first few distinct values, filled up with NO_HIT."""
    repeated = np.tril(values[:, :, None] == values[:, None, :], -1).any(axis=2)
    order = np.argsort(repeated, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(np.where(repeated, NO_HIT, values), order, 1)
