"""Copying an existing classifier, matcher, case base and corrections into a new desk."""

import shutil
from contextlib import closing
from pathlib import Path

from gongdan.classify.classifier import Classifier
from gongdan.classify.corrections import corrections_beside
from gongdan.desk.folder import DATABASE, MATCHER, SERVED, DeskParts
from gongdan.files import protect_inputs
from gongdan.match.matcher import Matcher
from gongdan.store import copying
from gongdan.store.database import Database
from gongdan.store.schema import CORRECTION, REVIEW
from gongdan.store.ticket_schema import DECISION


def take_over(folder: Path, given: DeskParts) -> None:
    """The originals are only read. Corrections that lie beside the classifier come along."""
    protect_inputs(folder, given.classifier, given.matcher)
    for source, kind, name in (
        (given.classifier, Classifier, SERVED),
        (given.matcher, Matcher, MATCHER),
    ):
        if source:
            kind.load(source)
            # Not with their permissions: the originals may be read-only.
            (folder / name).mkdir()
            for file in filter(Path.is_file, Path(source).iterdir()):
                shutil.copyfile(file, folder / name / file.name)
    beside = given.classifier and corrections_beside(Path(given.classifier))
    found = str(beside) if beside and beside.is_file() else None
    # The one in which the parts, served where they were, kept their tickets and accounts.
    records = given.records or given.cases or found
    for location in dict.fromkeys(filter(None, (given.cases, given.records, found))):
        _add_database(location, folder / DATABASE, location == records)


def _add_database(location: str, target: Path, has_the_records: bool) -> None:
    copy = target.with_name(f"{target.name}-part") if target.exists() else target
    with closing(Database(location)) as source:
        copying.snapshot(source, copy)
    if copy != target:
        with closing(Database(copy)) as part, closing(Database(target)) as whole:
            kinds = CORRECTION, REVIEW, *[DECISION] * has_the_records
            copying.merge_records(part, whole, kinds, has_the_records)
        copy.unlink()
