"""`CaseAudit`: finding the cases that conflict or repeat, and settling each group."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gongdan.cases import editing
from gongdan.cases.joint_edits import merge_cases, unchanged_cases
from gongdan.cases.tidying import CONFLICT
from gongdan.desk.jobs import DONE, Job, Report
from gongdan.desk.knowledge.case_editor import versioned
from gongdan.store.case import Case, storable
from gongdan.text.identity import text_keys

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

AUDIT_JOB = "case-audit"
MOST_IN_A_GROUP = 100

_KEPT = "kept"  # a kind of note: these cases, as they stand, are all meant to be there
_GROUPS_FILE = "groups.json"


class CaseAudit:
    """An audit reads every case, so it is a job. Its groups are then settled one by one."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    def start(self) -> Job:
        """Look through the base anew."""
        _ = self._desk.base  # a desk without one is refused now, not by the job
        return self._desk.jobs.start(AUDIT_JOB, find_groups, {})

    def groups(self, offset: int, limit: int) -> dict[str, Any]:
        """What is left of the latest audit, with its `time`, as the cases are now."""
        jobs = self._desk.jobs
        job = next((job for job in jobs.listed(AUDIT_JOB) if job.state == DONE), None)
        found = json.loads((jobs.folder_of(job) / _GROUPS_FILE).read_bytes()) if job else []
        with self._desk.base.database.reading() as reader:
            stored = editing.stored_cases(reader, [key for _, texts in found for key in texts])
            kept = {note.key for note in reader.journal.notes(_KEPT)}
        left = []
        for kind, texts in found:
            present = [stored[case_id] for case_id in texts if case_id in stored]
            cases = [case for case in present if _text_digest(case) == texts[case.id]]
            differing = {case.answer if kind == CONFLICT else case.id for case in cases}
            if len(differing) > 1 and _note_key(cases) not in kept:
                left.append((kind, cases))
        return {
            "time": job and job.time,
            "total": len(left),
            "conflicts": sum(kind == CONFLICT for kind, _ in left),
            "items": [
                {"kind": kind, "cases": [*map(versioned, cases)]}
                for kind, cases in left[offset : offset + limit]
            ],
        }

    def merge(
        self,
        versions: Mapping[str, str],
        keep: str,
        answer: str = "",
        fields: Mapping[str, str] | None = None,
    ) -> int | None:
        """Remove all of these cases but `keep`, which gets any `answer` and `fields` given."""
        return merge_cases(self._desk.base, _storable(versions), keep, answer.strip(), fields or {})

    def keep_all(self, versions: Mapping[str, str]) -> int | None:
        """Leave these cases out of audits, until one of them changes."""
        with self._desk.base.database.writing() as writer:
            cases = [*unchanged_cases(writer, _storable(versions)).values()]
            note = {"ids": sorted(case.id for case in cases)}
            entries = writer.journal.put(_KEPT, {_note_key(cases): note})
            return writer.journal.record("keep", entries, len(cases))


def find_groups(desk: "Desk", folder: Path, report: Report) -> dict[str, Any]:
    """The job. It keeps only ids and digests, so that erasing a case leaves no text behind."""
    groups = [
        (group.kind, {case.id: _text_digest(case) for case in group.cases[:MOST_IN_A_GROUP]})
        for group in desk.base.audit()
    ]
    (folder / _GROUPS_FILE).write_text(json.dumps(groups), "ascii")
    return {"groups": len(groups)}


def _text_digest(case: Case) -> str:
    return text_keys([case.text])[0]


def _storable(versions: Mapping[str, str]) -> dict[str, str]:
    return {storable(case_id): version for case_id, version in versions.items()}


def _note_key(cases: Sequence[Case]) -> str:
    content = json.dumps(sorted((case.id, case.version) for case in cases)).encode("ascii")
    return hashlib.blake2b(content, digest_size=12).hexdigest()
