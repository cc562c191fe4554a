"""Deciding which stored answer a question gets, if any.

In order: an operator's mark; a stored question with the same words; the score learned from the
base's own wordings; the score fitted on labelled pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from gongdan.cases.answering import (
    CANDIDATES,
    CONFLICT,
    GREETING,
    NO_STORED_ANSWER,
    NOTHING_CLOSE,
)
from gongdan.cases.archive import Archive, Template
from gongdan.cases.block import NO_ANSWER
from gongdan.cases.drafts import only_forwards
from gongdan.cases.hits import Hit, HitSource
from gongdan.cases.light_words import LIGHT_WORDS_PRECISION, LightWords
from gongdan.cases.marks import OperatorNotes
from gongdan.cases.rehearsal import rehearse
from gongdan.cases.replies import Reply
from gongdan.cases.reply_masking import without_personal_details
from gongdan.cases.retriever import Corpus
from gongdan.cases.view import BaseView
from gongdan.index.ranking import NO_HIT, Ranking
from gongdan.match.answer_threshold import Calibration
from gongdan.match.decision import (
    FAINT_OVERLAP,
    REWORDING_SCORE,
    Comparison,
    far_apart,
    is_rewording,
    turns_on_one_word,
)
from gongdan.match.differences import TOPIC, hard_difference
from gongdan.match.features import overlap
from gongdan.text.identity import exact_forms
from gongdan.text.questions import Question

_SUGGESTIONS = 3
_COMPARED = 6  # the nearest cases, which are compared word by word
_MOST_TWINS = 500
_NEAR_MISS = 0.45  # from this overlap, the reason says what differs
_BEHIND = 0.2  # a rewording overlaps hardly less than the closest case does
_LIKELY = 0.8
_UNRELATED = 0.05
_STALE_SHARE = 0.02  # of the cases; when more have changed, the base is rehearsed again

_stored_question = lru_cache(maxsize=20_000)(Question)


class _Choice(NamedTuple):
    position: int
    score: float
    reason: str = ""  # empty if it answers
    rivals: Sequence[int] = ()


@dataclass(frozen=True)
class Responder:
    """Answers questions from one view of a base."""

    archive: Archive
    calibration: Calibration | None
    light_words: LightWords | None
    rehearsed_on: BaseView

    @classmethod
    def of(cls, view: BaseView, earlier: Self | None) -> Self:
        """With what `earlier` learned, if the base has changed little since."""
        if earlier and earlier.archive.view is view:
            return earlier
        if earlier and earlier.rehearsed_on.state.generation == view.state.generation:
            before, now = (
                np.count_nonzero(v.everything.allowed) for v in (earlier.rehearsed_on, view)
            )
            added = view.state.last_serial - earlier.rehearsed_on.state.last_serial
            if 2 * added + before - now <= _STALE_SHARE * now:
                return replace(earlier, archive=replace(earlier.archive, view=view))
        archive = Archive(view, Template.of(view))
        calibration = rehearse(archive)
        return cls(archive, calibration, None if calibration else LightWords.of(archive), view)

    def replies(
        self, queries: list[str], corpus: Corpus, notes: OperatorNotes, precision: float
    ) -> list[Reply]:
        """A reply for each query, from the corpus's allowed cases."""
        archive, view = self.archive, self.archive.view
        forms, vectors = archive.forms(queries), archive.vectors(queries)
        marks = [view.marked_positions(own, corpus) if own else {} for own in notes.marks(queries)]
        k = archive.width if self.calibration else _COMPARED
        spare = max(map(len, marks), default=0)
        found = archive.neighbours(corpus, queries, k + spare, vectors)
        found = _without_wrong(found, marks, k) if spare else found

        stored = archive.forms_at(found.positions[:, :_COMPARED])
        asked = [form for form in forms for _ in range(_COMPARED)]
        overlaps = overlap(asked, [form for row in stored for form in row]).reshape(-1, _COMPARED)
        learned, orders = self._from_wordings(
            [*zip(queries, forms, strict=True)], found.positions, vectors, precision
        )
        fitted = self._from_pairs(queries, found, precision)

        replies = []
        light = self.light_words if precision <= LIGHT_WORDS_PRECISION and not fitted else None
        rows = zip(found.positions.tolist(), found.scores.tolist(), overlaps.tolist(), strict=True)
        for row, (positions, scores, alike) in enumerate(rows):
            if confirmed := [
                at for at, right in marks[row].items() if right and self._can_answer(at)
            ]:
                choice = _Choice(confirmed[-1], 1.0)
            elif not forms[row]:
                choice = _Choice(NO_HIT, 0.0, GREETING, self._greetings(positions, stored[row]))
            else:
                if min(alike) == 1:  # there may be more of them, with other answers
                    positions, scores, stored[row] = self._twins(queries[row], corpus, marks[row])
                    alike = overlap([forms[row]] * len(positions), stored[row]).tolist()
                choice = self._by_words(
                    queries[row], forms[row], positions, stored[row], alike, light
                )
                choice = self._settled(choice, learned.get(row), fitted.get(row))
            source = HitSource(queries[row], view, notes, view.fitted.retriever)
            if not choice.reason:
                score = (
                    scores[positions.index(choice.position)]
                    if choice.position in positions
                    else 0.0
                )
                replies.append(Reply(Hit(choice.position, score, source), choice.score, "", []))
                continue
            related = row in orders or vectors is not None or max(alike) > _UNRELATED
            related = related and bool(forms[row])
            shown = choice.rivals or self._distinct(orders.get(row, positions) * related)
            score_at = dict(zip(positions, scores, strict=True))
            hits = [Hit(at, score_at.get(at, 0.0), source) for at in shown]
            replies.append(Reply(None, choice.score, choice.reason, hits))
        return replies

    def _by_words(
        self,
        query: str,
        form: str,
        positions: list[int],
        stored: list[str],
        alike: list[float],
        light: LightWords | None,
    ) -> _Choice:
        """The decision that needs nothing learned."""
        closest = max(alike)
        if closest < FAINT_OVERLAP:
            return _Choice(NO_HIT, REWORDING_SCORE * closest, NOTHING_CLOSE)
        question, idle = Question(form), self.archive.template.words
        idle_characters = "".join(idle)
        same, nearly, difference = {}, {}, None
        for place in sorted(range(len(alike)), key=alike.__getitem__, reverse=True):
            if alike[place] < max(closest - _BEHIND, FAINT_OVERLAP):
                break
            other = _stored_question(stored[place])
            if far_apart(question, other, idle_characters, 4 if light else 0):
                if not difference and alike[place] >= _NEAR_MISS:
                    difference = hard_difference(question, other) or TOPIC
            elif question.exact == other.exact:
                same[positions[place]] = 1.0
            elif 1 not in same.values():
                comparison = Comparison.of(question, other, idle)
                if is_rewording(question, other, comparison):
                    same[positions[place]] = min(comparison.score(alike[place]), 0.99)
                elif light and light.all_that_differs(comparison, alike[place]):
                    nearly[positions[place]] = REWORDING_SCORE
                if not difference and alike[place] >= _NEAR_MISS:
                    difference = comparison.difference
        if same:
            return self._among_equals(query, same)
        # Where the nearest cases disagree, the added word may be the very thing that decides.
        if nearly and not (choice := self._among_equals(query, nearly)).reason:
            return choice
        reason = f"differs in {difference}" if difference else NOTHING_CLOSE
        return _Choice(NO_HIT, REWORDING_SCORE * min(closest, 0.99), reason)

    def _among_equals(self, query: str, scores: dict[int, float]) -> _Choice:
        """The very words come before the same form, and that before a rewording."""
        able = sorted(filter(self._can_answer, scores), key=lambda at: -scores[at])
        record = self.archive.view.record
        if not able:
            return _Choice(NO_HIT, max(scores.values()), NO_STORED_ANSWER)
        keys = self.archive.view.answer_keys.data
        if len({keys[at] for at in able}) > 1:
            own, *texts = exact_forms([query, *(record(at)[1] for at in able)])
            literal = [at for at, text in zip(able, texts, strict=True) if text == own]
            able = literal or [at for at in able if scores[at] == 1] or able
            answers = exact_forms([without_personal_details(record(at)[2]) for at in able])
            rivals = dict(zip(answers[::-1], able[::-1], strict=True))
            if len(rivals) > 1:
                shown = sorted(rivals.values(), key=able.index)[:_SUGGESTIONS]
                return _Choice(NO_HIT, scores[able[0]], CONFLICT, shown)
        return _Choice(able[0], scores[able[0]])

    def _from_wordings(
        self,
        asked: list[tuple[str, str]],
        positions: np.ndarray,
        vectors: np.ndarray | None,
        precision: float,
    ) -> tuple[dict[int, _Choice], dict[int, list[int]]]:
        """By row: the choice where the best answer has several wordings, and the cases in order."""
        archive, view = self.archive, self.archive.view
        if not self.calibration or not asked:
            return {}, {}
        assessment = archive.assess(asked, positions, vectors)
        order = np.lexsort(
            (-assessment.likeness[:, : archive.width], -assessment.class_scores[:, : archive.width])
        )
        ranked = np.take_along_axis(positions, order, 1)
        keys, scores = view.answer_keys[ranked], self.calibration.scores(assessment.evidence)
        threshold, choices = self.calibration.threshold(precision), {}
        several = (ranked[:, 0] != NO_HIT) & (view.wordings(keys[:, 0]) > 1)
        for row in np.flatnonzero(several).tolist():
            best, reason = int(ranked[row, 0]), NOTHING_CLOSE
            if scores[row] >= threshold and not only_forwards(view.record(best)[2]):
                (kin,) = archive.forms_at(ranked[row][keys[row] == keys[row, 0]][None])
                question, closest = Question(asked[row][1]), _stored_question(kin[0])
                kind = hard_difference(question, closest)
                kind = kind or (TOPIC if turns_on_one_word(question, closest, kin) else None)
                reason = f"differs in {kind}" if kind else ""
            choices[row] = _Choice(best, float(scores[row]), reason)
        return choices, dict(enumerate(ranked.tolist()))

    def _from_pairs(
        self, queries: list[str], found: Ranking, precision: float
    ) -> dict[int, _Choice]:
        """By row: the candidate that the base's matcher likes best."""
        view = self.archive.view
        answerer, positions = view.fitted.answerer, found.positions[:, :CANDIDATES]
        able = positions != NO_HIT
        if not answerer.matcher or not able.any():
            return {}
        rows, places = np.nonzero(
            able & ((view.answer_keys[positions] != NO_ANSWER) | (not view.has_answers))
        )
        texts = [view.record(at)[1] for at in positions[rows, places].tolist()]
        sides = view.dictionary.unify([queries[row] for row in rows]), view.dictionary.unify(texts)
        scores = np.zeros(positions.shape)
        searched = found.scores[rows, places] * (view.fitted.retriever is not None)
        scores[rows, places] = answerer.scores(*sides, searched)
        threshold = answerer.threshold_for(precision)
        best = np.take_along_axis(positions, scores.argmax(axis=1)[:, None], 1)[:, 0].tolist()
        return {
            row: _Choice(at, score, "" if score >= threshold else NOTHING_CLOSE)
            for row, (at, score) in enumerate(zip(best, scores.max(axis=1).tolist(), strict=True))
        }

    def _settled(
        self, by_words: _Choice, learned: _Choice | None, fitted: _Choice | None
    ) -> _Choice:
        if by_words.reason in (CONFLICT, NO_STORED_ANSWER):
            return by_words
        if not by_words.reason:
            view = self.archive.view
            key = view.answer_keys[by_words.position]
            if by_words.score == 1 or not learned or view.wordings(key[None])[0] == 1:
                return by_words
            # A rewording of one of several wordings needs less than the threshold, but not nothing.
            agrees = view.answer_keys[learned.position] == key and learned.score >= _LIKELY
            return by_words if agrees else learned
        if learned and learned.reason != NOTHING_CLOSE:
            return learned
        if fitted and not fitted.reason:
            return fitted
        scored = learned or fitted
        return by_words._replace(score=scored.score) if scored else by_words

    def _twins(
        self, query: str, corpus: Corpus, marks: dict[int, bool]
    ) -> tuple[list[int], list[float], list[str]]:
        found = self.archive.neighbours(corpus, [query], _MOST_TWINS, None)
        kept = (found.positions != NO_HIT) & ~np.isin(found.positions, [*marks])
        (forms,) = self.archive.forms_at(found.positions[kept][None])
        return found.positions[kept].tolist(), found.scores[kept].tolist(), forms

    def _greetings(self, positions: list[int], stored: list[str]) -> list[int]:
        """Replies that several greetings share. A lone greeting's may be about anything."""
        keys, near = self.archive.view.answer_keys.data, zip(positions, stored, strict=False)
        found = [at for at, form in near if at != NO_HIT and not form and keys[at] != NO_ANSWER]
        answers = [keys[at] for at in found]
        return self._distinct([at for at in found if answers.count(keys[at]) > 1])

    def _can_answer(self, position: int) -> bool:
        """A case still waiting for its answer cannot give one, where others have theirs."""
        view = self.archive.view
        return not view.has_answers or view.answer_keys[position] != NO_ANSWER

    def _distinct(self, positions: list[int]) -> list[int]:
        """The many wordings of one answer are one suggestion."""
        keys, first = self.archive.view.answer_keys.data, dict[int, int]()
        for at in positions:
            if at == NO_HIT or len(first) == _SUGGESTIONS:
                break
            first.setdefault(keys[at] or at, at)
        return [*first.values()]


def _without_wrong(found: Ranking, marks: list[dict[int, bool]], k: int) -> Ranking:
    wrong = np.zeros(found.positions.shape, bool)
    for row, own in enumerate(marks):
        if own:
            wrong[row] = np.isin(
                found.positions[row], [at for at, right in own.items() if not right]
            )
    order = np.argsort(wrong, axis=1, kind="stable")[:, :k]
    kept = np.where(wrong, NO_HIT, found.positions), found.scores
    return Ranking(*(np.take_along_axis(column, order, 1) for column in kept))
