"""Questions that are one: stored cases that conflict or repeat, and like waiting questions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gongdan.cases.archive import Archive
from gongdan.cases.reply_masking import without_personal_details
from gongdan.index.bm25 import Bm25
from gongdan.index.ranking import NO_HIT
from gongdan.match.decision import Comparison, far_apart, is_rewording, repeat_difference
from gongdan.match.features import overlap
from gongdan.store.case import Case
from gongdan.text.identity import exact_forms
from gongdan.text.questions import Question

CONFLICT, MERGE = "conflict", "merge"

_PARTNERS = 20
_LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class CaseGroup:
    """Cases that ask one question. `kind` is "conflict" if their answers differ, else "merge"."""

    kind: str
    cases: list[Case]


def audit_cases(archive: Archive, cases: Sequence[Case]) -> list[CaseGroup]:
    """The conflicts, then the cases that add nothing to another; the largest groups first."""
    forms, found = archive.forms([case.text for case in cases]), []

    def same(first: Question, second: Question) -> bool:
        idle = archive.template.words
        if far_apart(first, second, "".join(idle)):
            return False
        return is_rewording(first, second, Comparison.of(first, second, idle))

    for rows in _groups(forms, same):
        if len(rows) == 1:
            continue
        answers = exact_forms([without_personal_details(cases[row].answer) for row in rows])
        if len(set(answers) - {""}) > 1:
            found.append(CaseGroup(CONFLICT, [cases[row] for row in rows]))
        # Other wordings of one answer are what `ask` learns from, so they are no repeats.
        elif "" in answers or len({Question(forms[row]).exact for row in rows}) < len(rows):
            found.append(CaseGroup(MERGE, [cases[row] for row in rows]))
    return sorted(found, key=lambda group: (group.kind, -len(group.cases)))


def like_questions(forms: Sequence[str]) -> list[list[int]]:
    """The rows in groups that one answer may serve, the largest first."""
    groups = _groups(forms, lambda first, second: not repeat_difference(first, second))
    return sorted(groups, key=len, reverse=True)


def _groups(forms: Sequence[str], same: Callable[[Question, Question], bool]) -> list[list[int]]:
    """Every member is the same as its group's first, so unlike questions are not chained."""
    rows_of: dict[str | int, list[int]] = defaultdict(list)
    for row, form in enumerate(forms):
        rows_of[Question(form).exact or row].append(row)
    twins = [*rows_of.values()]
    distinct = [forms[rows[0]] for rows in twins]
    nearest = Bm25.of(distinct).search(distinct, _PARTNERS).positions.tolist() if twins else []
    free, groups = [True] * len(twins), []
    for leader, partners in enumerate(nearest):
        if not free[leader]:
            continue
        free[leader], question, group = False, Question(distinct[leader]), [*twins[leader]]
        others = [other for other in partners if other != NO_HIT and free[other]]
        alike = overlap([question.form] * len(others), [distinct[other] for other in others])
        for other, share in zip(others, alike.tolist(), strict=True):
            if share >= _LEAST_OVERLAP and same(question, Question(distinct[other])):
                free[other] = False
                group += twins[other]
        groups.append(sorted(group))
    return groups
