"""A saved model: a folder of JSON, safetensors and ONNX files under a checksummed manifest."""

import json
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import safetensors.numpy

from gongdan.errors import OutputError, StorageError
from gongdan.files import PathLike, discard, drafted, hidden_beside, patiently, sibling
from gongdan.messages import Message

FORMAT_VERSION = 3
MANIFEST = "gongdan.json"
_SYSTEM_FILES = {"desktop.ini", "Thumbs.db", ".DS_Store"}
_KINDS = {"classifier": "bundle.classifier", "matcher": "bundle.matcher"}
_LOAD_ATTEMPTS = 4


@dataclass
class Bundle:
    """A model's files, held in memory. `kind` says which job the model does."""

    kind: str
    files: dict[str, bytes] = field(default_factory=dict)

    def put_json(self, name: str, value: object) -> None:
        """Add the file `name`.json."""
        self.files[f"{name}.json"] = json.dumps(value, ensure_ascii=False, indent=1).encode("utf-8")

    def json(self, name: str) -> Any:
        """What `put_json` stored."""
        return json.loads(self.files[f"{name}.json"])

    def put_arrays(self, name: str, **arrays: np.ndarray) -> None:
        """Add the file `name`.safetensors."""
        contiguous = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
        self.files[f"{name}.safetensors"] = safetensors.numpy.save(contiguous)

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """What `put_arrays` stored."""
        return safetensors.numpy.load(self.files[f"{name}.safetensors"])

    def save(self, folder: PathLike) -> None:
        """Write the folder aside and rename it into place; an earlier model survives a failure."""
        check_replaceable(Path(folder), self.kind)
        target = Path(folder).resolve()
        manifest = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "crc32": {name: zlib.crc32(content) for name, content in self.files.items()},
        }
        with drafted(target, lambda draft: _swap(draft, target)) as draft:
            draft.mkdir()
            for name, content in self.files.items():
                (draft / name).write_bytes(content)
            (draft / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: PathLike, kind: str) -> Self:
        """Read and check a model of this kind. It changes nothing, and may overlap a save."""
        for _ in range(_LOAD_ATTEMPTS - 1):
            with suppress(StorageError, OSError):  # a save may have swapped the folder meanwhile
                return cls(kind, _read(Path(folder), kind))
            time.sleep(0.02)
        return cls(kind, _read(Path(folder), kind))


class Saved(Protocol):
    """A part of a model, which keeps its own files in the model's bundle."""

    def save(self, bundle: Bundle) -> None:
        """Add this part's files to the bundle."""

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The part that `save` stored."""


def kind_of(folder: Path) -> str:
    """Which job a saved model does."""
    return _manifest(_present(folder))[0]


def check_replaceable(folder: Path, kind: str) -> None:
    """Saving may replace an empty folder, or a model of the same kind and nothing else.

    If an earlier save was killed half-way, this puts back the model that it had set aside.
    """
    _put_back(folder.resolve())
    if not folder.exists():
        return
    if not folder.is_dir():
        raise OutputError("bundle.is_file", folder=folder)
    present = {entry.name for entry in folder.iterdir()} - _SYSTEM_FILES
    if MANIFEST in present:
        try:
            found, checksums = _manifest(folder)
        except StorageError as error:
            raise OutputError("bundle.unreadable", folder=folder) from error
        if found != kind:
            raise OutputError(
                "bundle.holds_other", folder=folder, found=_named(found), kind=_named(kind)
            )
        present -= {MANIFEST, *checksums}
    if present:
        raise OutputError("bundle.other_files", folder=folder, name=min(present))


def _aside(target: Path) -> Path:
    """Where the earlier model lies between the two renames of a save."""
    return hidden_beside(target, ".old")


def _swap(draft: Path, target: Path) -> None:
    """No system renames one folder over another, so this takes two steps."""
    aside = _aside(target)
    try:
        if target.exists():
            _retire(aside, target)
            target.rename(aside)
        draft.rename(target)
    except BaseException:
        _put_back(target)
        raise
    _retire(aside, target)


def _retire(aside: Path, target: Path) -> None:
    """Renamed before it is deleted, so that half of it is never taken for the earlier model."""
    with suppress(OSError):
        aside = aside.rename(sibling(target))
    discard(aside)


def _put_back(target: Path) -> None:
    if (found := _present(target)) != target:
        with suppress(OSError):  # it can still be loaded from where it is
            patiently(lambda: target.exists() or found.rename(target))


def _present(folder: Path) -> Path:
    """The folder, or the earlier model if a save is, or was killed, between its renames."""
    if not folder.exists() and ((aside := _aside(folder.resolve())) / MANIFEST).is_file():
        return aside
    return folder


def _read(folder: Path, kind: str) -> dict[str, bytes]:
    found, checksums = _manifest(source := _present(folder))
    if found != kind:
        raise StorageError(
            "bundle.wrong_kind", folder=folder, found=_named(found), kind=_named(kind)
        )
    files = {}
    for name, checksum in checksums.items():
        if not (source / name).is_file():
            raise StorageError("bundle.file_missing", folder=folder, name=name)
        files[name] = (source / name).read_bytes()
        if zlib.crc32(files[name]) != checksum:
            raise StorageError("bundle.file_changed", folder=folder, name=name)
    return files


def _manifest(folder: Path) -> tuple[str, dict[str, int]]:
    if not (folder / MANIFEST).is_file():
        code = "bundle.no_manifest" if folder.exists() else "bundle.no_folder"
        raise StorageError(code, folder=folder, name=MANIFEST)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise StorageError("bundle.newer", folder=folder)
        kind, checksums = str(manifest["kind"]), dict(manifest["crc32"])
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError("bundle.bad_manifest", folder=folder, name=MANIFEST) from error
    if f"{kind}.json" not in checksums or any(Path(name).name != name for name in checksums):
        raise StorageError("bundle.wrong_files", folder=folder, name=MANIFEST)
    return kind, checksums


def _named(kind: str) -> Message | str:
    return Message(_KINDS[kind]) if kind in _KINDS else kind
