"""Writing a file so that a failure leaves nothing half-written and replaces no input."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gongdan.errors import OutputError

PathLike = str | os.PathLike[str]


def is_url(location: PathLike) -> bool:
    """One letter before the colon would be a drive."""
    return bool(re.match(r"\s*[A-Za-z][\w+]+:[/\\]", str(location)))


def protect_inputs(output: Path, *inputs: PathLike | None) -> None:
    """Refuse an output that is an input, lies in an input folder or holds an input."""
    target = output.resolve()
    for source in (Path(given) for given in inputs if given and not is_url(given)):
        if not source.exists():
            continue
        same = target.exists() and target.samefile(source)
        if same or target.is_relative_to(source.resolve()) or target in source.resolve().parents:
            raise OutputError(
                f"Writing to {output} would change the input {source}. Choose another output path."
            )


def sibling(path: Path) -> Path:
    """An unused name on the same volume, so that renaming it into place is atomic."""
    return path.with_name(f".gongdan-{uuid.uuid4().hex[:12]}.tmp")


def unwritable(path: Path, error: OSError) -> OutputError:
    return OutputError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Close it if it is open in another program, or choose another path."
    )


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has succeeded."""
    if path.is_dir():
        raise OutputError("files.is_folder", path=path)
    draft = sibling(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error
