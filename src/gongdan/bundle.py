"""A saved model: a folder of JSON, safetensors and ONNX files under a checksummed manifest."""

import json
import shutil
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import safetensors.numpy

from gongdan.errors import OutputError, StorageError
from gongdan.files import PathLike, sibling, unwritable

FORMAT_VERSION = 3
MANIFEST = "gongdan.json"
_SYSTEM_FILES = {"desktop.ini", "Thumbs.db", ".DS_Store"}


@dataclass
class Bundle:
    """A model's files, held in memory. `kind` says which job the model does."""

    kind: str
    files: dict[str, bytes] = field(default_factory=dict)

    def put_json(self, name: str, value: object) -> None:
        self.files[f"{name}.json"] = json.dumps(value, ensure_ascii=False, indent=1).encode("utf-8")

    def json(self, name: str) -> Any:
        return json.loads(self.files[f"{name}.json"])

    def put_arrays(self, name: str, **arrays: np.ndarray) -> None:
        contiguous = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
        self.files[f"{name}.safetensors"] = safetensors.numpy.save(contiguous)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return safetensors.numpy.load(self.files[f"{name}.safetensors"])

    def save(self, folder: PathLike) -> None:
        """Write the folder aside and rename it into place; an earlier model survives a failure."""
        check_replaceable(Path(folder), self.kind)
        target = Path(folder).resolve()
        draft, earlier = sibling(target), sibling(target)
        manifest = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "crc32": {name: zlib.crc32(content) for name, content in self.files.items()},
        }
        try:
            draft.mkdir(parents=True)
            for name, content in self.files.items():
                (draft / name).write_bytes(content)
            (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
            if target.exists():
                target.rename(earlier)
            draft.rename(target)
        except OSError as error:
            raise unwritable(Path(folder), error) from error
        finally:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
            shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(earlier, ignore_errors=True)

    @classmethod
    def load(cls, folder: PathLike, kind: str) -> Self:
        path = Path(folder)
        found, checksums = _manifest(path)
        if found != kind:
            raise StorageError(f"{path} holds a {found}, and this needs a {kind}.")
        files = {}
        for name, checksum in checksums.items():
            if not (path / name).is_file():
                raise _damaged(path, f"{name} is missing")
            files[name] = (path / name).read_bytes()
            if zlib.crc32(files[name]) != checksum:
                raise _damaged(path, f"{name} has changed since it was saved")
        return cls(kind, files)


class Saved(Protocol):
    """A part of a model, which keeps its own files in the model's bundle."""

    def save(self, bundle: Bundle) -> None:
        """Add this part's files to the bundle."""

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The part that `save` stored."""


def kind_of(folder: Path) -> str:
    return _manifest(folder)[0]


def check_replaceable(folder: Path, kind: str) -> None:
    """Saving may replace an empty folder, or a model of the same kind and nothing else."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise OutputError(f"{folder} is a file, and a model is a folder. Choose another path.")
    present = {entry.name for entry in folder.iterdir()} - _SYSTEM_FILES
    if MANIFEST in present:
        try:
            found, checksums = _manifest(folder)
        except StorageError as error:
            raise OutputError(
                f"{folder} holds a model that cannot be read, so it is not replaced. "
                "Delete the folder or choose another path."
            ) from error
        if found != kind:
            raise OutputError(f"{folder} holds a {found}, not a {kind}. Choose another path.")
        present -= {MANIFEST, *checksums}
    if present:
        raise OutputError(
            f"{folder} holds files that are not part of a model ({min(present)}). "
            "Choose a new or empty folder."
        )


def _manifest(folder: Path) -> tuple[str, dict[str, int]]:
    if not (folder / MANIFEST).is_file():
        cause = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise StorageError(f"{folder} {cause}. Give the model folder that training wrote.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise StorageError(f"{folder} was saved by a newer gongdan. Upgrade gongdan to use it.")
        kind, checksums = manifest["kind"], dict(manifest["crc32"])
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{MANIFEST} cannot be read") from error
    if f"{kind}.json" not in checksums or any(Path(name).name != name for name in checksums):
        raise _damaged(folder, f"{MANIFEST} lists the wrong files")
    return kind, checksums


def _damaged(folder: Path, cause: str) -> StorageError:
    return StorageError(f"The model {folder} is damaged: {cause}. Copy it again or retrain it.")
