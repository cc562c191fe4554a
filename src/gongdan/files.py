"""Writing a file so that a failure leaves nothing half-written and replaces no input."""

import errno
import os
import re
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from gongdan.errors import GongdanError, OutputError
from gongdan.messages import Message

PathLike = str | os.PathLike[str]

# On Windows, a virus scanner or the search indexer holds each new file for a moment.
RETRY_SECONDS = 5.0
_HELD = {errno.EACCES, errno.EPERM, errno.EBUSY, errno.EEXIST, errno.ENOTEMPTY}
_ABANDONED_AFTER_SECONDS = 24 * 3600
_FULL = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_CAUSES = {
    **dict.fromkeys(_FULL, "files.cause_full"),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EBUSY), "files.cause_denied"),
    errno.ENOENT: "files.cause_missing",
    errno.EEXIST: "files.cause_exists",
    errno.EISDIR: "files.cause_folder",
    errno.ENOTDIR: "files.cause_not_folder",
    errno.EROFS: "files.cause_read_only",
    errno.ENAMETOOLONG: "files.cause_long_name",
    errno.EINVAL: "files.cause_invalid",
    errno.EIO: "files.cause_device",
    errno.EMFILE: "files.cause_too_many",
    errno.ENOMEM: "files.cause_memory",
    errno.EADDRINUSE: "files.cause_port",
}


def is_url(location: PathLike) -> bool:
    """Whether a location is a URL. One letter before the colon would be a drive."""
    return bool(re.match(r"\s*[A-Za-z][\w+]+:[/\\]", str(location)))


def protect_inputs(output: Path, *inputs: PathLike | None) -> None:
    """Refuse an output that is an input, lies in an input folder or holds an input."""
    target = output.resolve()
    for source in (Path(given) for given in inputs if given and not is_url(given)):
        if not source.exists():
            continue
        same = target.exists() and target.samefile(source)
        if same or target.is_relative_to(source.resolve()) or target in source.resolve().parents:
            raise OutputError("files.is_input", output=output, source=source)


def cause_of(error: OSError) -> Message:
    """What the system refused, in the user's language where the cause is a common one."""
    code = _CAUSES.get(error.errno or 0)
    return Message(code) if code else Message("files.cause_other", text=error.strerror or error)


def described(error: OSError) -> Message:
    """`cause_of`, with the file that it concerns."""
    if error.filename is None:
        return cause_of(error)
    return Message("files.failed", path=error.filename, cause=cause_of(error))


def unwritable(path: Path, error: OSError) -> OutputError:
    """The error to raise when `path` could not be written."""
    if error.errno in _FULL:
        return OutputError("files.disk_full", path=path)
    return OutputError("files.unwritable", path=path, cause=cause_of(error))


def hidden_beside(path: Path, ending: str) -> Path:
    """A name that belongs to `path`, on the same volume so that renaming is atomic."""
    return path.with_name(f".gongdan-{zlib.crc32(os.fsencode(path.name.lower())):08x}{ending}")


def sibling(path: Path) -> Path:
    """An unused name for a draft of `path`."""
    return hidden_beside(path, f"-{uuid.uuid4().hex[:8]}.tmp")


def patiently(rename: Callable[[], object]) -> None:
    """Try `rename` for some seconds, while another program holds one of its files."""
    deadline, pause = time.monotonic() + RETRY_SECONDS, 0.02
    while True:
        try:
            rename()
            return
        except OSError as error:
            if error.errno not in _HELD or time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.5)


def discard(path: Path) -> None:
    """Delete a file or a folder, as far as that is possible."""
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yield a temporary path for a file that replaces `path` once the block has succeeded."""
    if path.is_dir():
        raise OutputError("files.is_folder", path=path)
    with drafted(path, lambda draft: draft.replace(path)) as draft:
        yield draft


@contextmanager
def drafted(path: Path, put_in_place: Callable[[Path], object]) -> Iterator[Path]:
    """Yield a path for a draft of a file or folder, then flush it and call `put_in_place`.

    A finished draft that cannot be put in place is kept, and the error says where.
    """
    draft, needed = sibling(path), False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _discard_abandoned(path)
        yield draft
        _flush(draft)
        try:
            patiently(lambda: put_in_place(draft))
        except OSError as error:
            kept = _kept(draft, path)
            needed = kept == draft
            raise OutputError("files.kept", path=path, cause=cause_of(error), kept=kept) from error
        _flush_names(path.parent)
    except GongdanError:
        raise
    except Exception as error:
        # XlsxWriter wraps the system's error in one of its own.
        if system := next((e for e in (error, *error.args) if isinstance(e, OSError)), None):
            raise unwritable(path, system) from error
        raise
    finally:
        if not needed:
            discard(draft)


def _flush(draft: Path) -> None:
    """Without this, a power cut could keep the rename and lose the content."""
    if draft.is_dir():
        for file in draft.iterdir():
            _flush(file)
        _flush_names(draft)
        return
    try:
        with draft.open("rb+") as opened:
            os.fsync(opened.fileno())
    except OSError as error:
        # A scanner may hold the file, and some shared drives cannot flush.
        if error.errno not in {*_HELD, errno.EINVAL, errno.ENOTSUP}:
            raise


def _flush_names(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def _kept(draft: Path, path: Path) -> Path:
    """Give a draft a name that its user can find and open, if that is possible."""
    stem, suffix = (path.name, "") if draft.is_dir() else (path.stem, path.suffix)
    names = (path.with_name(f"{stem} ({number}){suffix}") for number in count(2))
    kept = next(name for name in names if not os.path.lexists(name))
    try:
        draft.rename(kept)
    except OSError:
        try:
            (shutil.copytree if draft.is_dir() else shutil.copyfile)(draft, kept)
        except OSError:
            discard(kept)
            return draft
    return kept


def _discard_abandoned(path: Path) -> None:
    """Drafts of `path` that a killed process left behind."""
    with suppress(OSError):
        for draft in path.parent.glob(hidden_beside(path, "-*.tmp").name):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                discard(draft)
