"""Files sent to the desk, and a first look at what they hold."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from gongdan.desk.jobs import Job, Report
from gongdan.errors import ColumnError, GongdanError, InputError, NotFoundError
from gongdan.files import unwritable
from gongdan.tables import roles
from gongdan.tables.cells import as_text
from gongdan.tables.columns import choose
from gongdan.tables.reader import SUFFIXES, Table, read_table
from gongdan.tables.workbook import check_size

if TYPE_CHECKING:
    from gongdan.desk.desk import Desk

MAX_UNPACKED_BYTES = 500 << 20
PREVIEW_JOB = "preview"
UPLOADS = "uploads"  # their folder

_KEPT_SECONDS = 6 * 3600
_ROWS_SHOWN = 5
_CHARACTERS_SHOWN = 200


class Uploads:
    """An upload is kept for some hours, or until the job that reads it calls `discard`."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk

    @contextmanager
    def receiving(self, name: str) -> Iterator[Path]:
        """The path to write a table to. Its folder's name is the upload's id."""
        given = PurePosixPath(name.replace("\\", "/"))
        if given.suffix.lower() not in SUFFIXES:
            raise InputError("desk.not_a_table", name=given.name)
        self.discard_older(_KEPT_SECONDS)
        # Only word characters reach the disk or a header.
        stem = re.sub(r"[^\w-]+", "_", given.stem)[:60]
        path = self._folder / secrets.token_hex(12) / f"{stem or '_'}{given.suffix.lower()}"
        try:
            try:
                path.parent.mkdir(parents=True)
                yield path
            except OSError as error:
                raise unwritable(Path(path.name), error) from error
            with by_name_alone(path):
                check_size(path, MAX_UNPACKED_BYTES)
        except BaseException:
            discard(path)
            raise

    def path(self, upload_id: str) -> Path:
        """Where an upload is."""
        found = re.fullmatch("[0-9a-f]{24}", upload_id) and [*self._folder.glob(f"{upload_id}/*")]
        if not found:
            raise NotFoundError("desk.no_upload")
        return found[0]

    def preview(self, upload_id: str, wanted: Sequence[str], **reading: str | None) -> Job:
        """Start finding the sheet, the first rows, and the columns for the `wanted` roles."""
        order = {"path": self.path(upload_id), "wanted": list(wanted), **reading}
        return self._desk.jobs.start(PREVIEW_JOB, preview_table, order)

    def discard_older(self, seconds: float) -> None:
        """Remove the uploads that came longer ago than this."""
        for path in list(self._folder.glob("*/*")):
            with suppress(OSError):
                if path.stat().st_mtime <= time.time() - seconds:
                    discard(path)

    @property
    def _folder(self) -> Path:
        return self._desk.scratch / UPLOADS


def discard(path: Path) -> None:
    """Remove an upload."""
    shutil.rmtree(path.parent, ignore_errors=True)


@contextmanager
def by_name_alone(path: Path) -> Iterator[None]:
    """Errors name an upload as its sender knows it, and not by its place on the server."""
    try:
        yield
    except GongdanError as error:
        values = error.message.values
        values.update({name: path.name for name, v in values.items() if str(v) == str(path)})
        raise


def preview_table(
    desk: "Desk", folder: Path, report: Report, path: str, wanted: list[str], **reading: Any
) -> dict[str, Any]:
    """The job behind `Uploads.preview`."""
    rules = desk.classifier.rules_ if desk.has_classifier and "answer" not in wanted else None
    remembered = {"text": rules.text_columns, "label": rules.label_columns} if rules else {}
    with by_name_alone(Path(path)):
        table = read_table(path, wanted=remembered.get("text", ()), **reading)
        chosen: dict[str, list[str]] = {}
        for role in wanted:
            taken = [name for names in chosen.values() for name in names]
            chosen[role] = _guess(table, role, remembered.get(role, []), taken)
        rows = [[as_text(c)[:_CHARACTERS_SHOWN] for c in r] for _, r in table.head()[:_ROWS_SHOWN]]
    described = {name: getattr(table, name) for name in ("sheet", "sheets", "notes", "columns")}
    return described | {"rows": rows, "chosen": chosen}


def _guess(table: Table, role: str, remembered: list[str], taken: list[str]) -> list[str]:
    """Nothing where there is doubt, since the user is about to be asked."""
    with suppress(ColumnError):
        options: dict[str, Any] = {"remembered": remembered, "besides": taken, "required": False}
        return choose(table, getattr(roles, role.upper()), **options).names
    return []
