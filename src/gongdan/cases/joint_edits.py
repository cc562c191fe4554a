"""Edits that check or touch several cases. Each is one change: made whole, and undone whole."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count

from sqlalchemy import func, select

from gongdan.cases import editing
from gongdan.cases.case_store import CaseStore
from gongdan.cases.editing import EditConflictError
from gongdan.cases.hits import Changes
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.store import schema
from gongdan.store.case import MAX_ID_CHARACTERS, Case
from gongdan.store.journal import QUESTION
from gongdan.store.transaction import Reader, Writer
from gongdan.text.identity import text_key, text_keys

Versions = Mapping[str, str | None]  # by id: the version that was shown, or None for any

_ROOM_FOR_A_NUMBER = 10


def add_beside(store: CaseStore, case: Case) -> tuple[str, Changes]:
    """Add a case without replacing any. If another has its id, it becomes ID-2 or the next free."""
    stem = case.id[: MAX_ID_CHARACTERS - _ROOM_FOR_A_NUMBER]
    ids = chain([str(case.id)], (f"{stem}-{number}" for number in count(2)))
    with store.database.writing(create=True) as writer:
        tried = (replace(case, id=case_id) for case_id in ids)
        new = next(c for c in tried if editing.stored_cases(writer, [c.id]).get(c.id, c) == c)
        return new.id, _saved(store, writer, [new])


def count_wordings(store: CaseStore, answer: str) -> int:
    """How many cases have this very answer."""
    with store.database.reading() as reader:
        query = select(func.count()).where(schema.cases.c.answer == answer)
        return reader.connection.execute(query).scalar_one() if answer else 0


def update_wordings(store: CaseStore, edited: Case, expected: str | None) -> Changes:
    """`update`, which also gives the new answer to every case that had the old one."""
    with store.database.writing() as writer:
        stored = editing.case_to_replace(writer, edited, expected)
        query = select(schema.cases.c.id).where(schema.cases.c.answer == stored.answer)
        ids = {*writer.connection.execute(query).scalars()} if stored.answer else set()
        others = editing.stored_cases(writer, sorted(ids - {edited.id})).values()
        return _saved(store, writer, [edited, *(replace(c, answer=edited.answer) for c in others)])


def answer_together(
    store: CaseStore, answers: Mapping[str, Case], instead_of: str | None = None
) -> tuple[list[str], Changes]:
    """Add a case for each waiting question, and take them all off the queue.

    Args:
        store: The base.
        answers: By question: the case that answers it.
        instead_of: An answer that somebody has given to some of them, and that is to be replaced.

    Raises:
        EditConflictError: Somebody has given one of them another answer.
    """
    if not all(case.answer for case in answers.values()):
        raise InputError("editing.no_answer")
    keyed, cases = {text_key(question): case for question, case in answers.items()}, []
    with store.database.writing(create=True) as writer:
        for key, new in keyed.items():
            given = editing.answer_given(writer, key)
            if given and given.answer not in (new.answer, instead_of):
                raise EditConflictError.between("editing.answered", new, given)
            cases.append(replace(given, answer=new.answer) if given else new)
        return [case.id for case in cases], _saved(store, writer, cases, [*keyed])


def remove_unchanged(store: CaseStore, versions: Versions) -> tuple[int, int | None]:
    """`withdraw`, unless somebody has edited one of the cases since it was shown."""
    with store.database.writing() as writer:
        gone = dict.fromkeys(unchanged_cases(writer, versions))
        entries = editing.put_cases(writer, gone, store._encode)
        return len(entries), writer.journal.record("remove", entries, len(entries))


def merge_cases(
    store: CaseStore, versions: Versions, keep: str, answer: str, fields: Mapping[str, str]
) -> int | None:
    """Remove all of these cases but one, which gets any `answer` and `fields` that are given."""
    with store.database.writing() as writer:
        cases = unchanged_cases(writer, versions)
        if keep not in cases:
            raise NotFoundError("cases.no_case", id=keep)
        kept = cases.pop(keep)
        kept = Case.of(
            replace(kept, answer=answer or kept.answer, fields={**kept.fields, **fields})
        )
        entries = editing.put_cases(writer, {keep: kept} | dict.fromkeys(cases), store._encode)
        if kept.answer:
            asked = text_keys([case.text for case in (kept, *cases.values())])
            entries += writer.journal.put(QUESTION, dict.fromkeys(asked))
        return writer.journal.record("merge", entries, len(versions))


def unchanged_cases(reader: Reader, versions: Versions) -> dict[str, Case]:
    """The cases with these ids, provided that each is still there, as it was shown."""
    cases = editing.stored_cases(reader, versions)
    for case_id, version in versions.items():
        if case_id not in cases:
            raise NotFoundError("editing.unknown_ids", ids=[case_id])
        if version not in (None, cases[case_id].version):
            raise ConflictError("case_desk.edited_meanwhile", id=case_id)
    return cases


def _saved(
    store: CaseStore, writer: Writer, cases: Sequence[Case], questions: Sequence[str] = ()
) -> Changes:
    wanted = {case.id: case for case in cases}
    added, updated, change = store._add(writer, wanted, questions)
    return Changes(added, updated, len(wanted) - added - updated, 0, change)
