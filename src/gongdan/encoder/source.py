"""Finding an encoder's files, in a folder or on the model hub."""

import os
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gongdan.errors import GongdanError, SetupError
from gongdan.extras import require
from gongdan.messages import Message

TO_FINE_TUNE = "google-bert/bert-base-chinese"
TO_RETRIEVE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

DownloadProgress = Callable[[int, int], None]  # bytes done, and bytes in all or 0 if unknown

_HUB_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_SMALL_FILES = ["*.json", "vocab.txt", "merges.txt", "*.model"]
_HUB_WAIT_SECONDS = 10


def encoder_folder(encoder: str | Path, progress: DownloadProgress | None = None) -> Path:
    """The folder of an encoder to tune. Fails before any download if torch is not installed."""
    require("train", Message("encoder.tuning"))
    return find_encoder(encoder, progress)


def find_encoder(encoder: str | Path, progress: DownloadProgress | None = None) -> Path:
    """The folder of an encoder, downloaded first if need be.

    The hub is asked only for an `owner/name` that is neither a local path nor downloaded.
    """
    require("encoder", Message("encoder.using"))
    path = Path(encoder).expanduser()
    if folder := _on_this_machine(encoder):
        return folder
    if path.exists():
        raise SetupError("encoder.incomplete", folder=path)
    if not _is_hub_name(encoder):
        raise SetupError("encoder.no_folder", folder=path, example=TO_FINE_TUNE)
    return find_encoder(_download(str(encoder), progress))


def is_ready(encoder: str | Path = TO_RETRIEVE) -> bool:
    """Whether the encoder can be used with nothing more to install or download."""
    return (
        all(map(find_spec, ("onnx", "huggingface_hub"))) and _on_this_machine(encoder) is not None
    )


def _is_hub_name(encoder: str | Path) -> bool:
    named = isinstance(encoder, str) and _HUB_NAME.fullmatch(encoder)
    return bool(named) and not Path(encoder).parent.exists()


def _on_this_machine(encoder: str | Path) -> Path | None:
    folder = Path(encoder).expanduser()
    if _is_hub_name(encoder):
        hub = _hub()
        try:
            config = hub.try_to_load_from_cache(encoder, "config.json")
        except ValueError:  # not a name that the hub allows
            return None
        folder = Path(config).parent if isinstance(config, str) else folder
    needs = (["config.json"], _WEIGHTS, ["tokenizer.json", "vocab.txt", "tokenizer_config.json"])
    complete = all(any((folder / name).is_file() for name in names) for names in needs)
    return folder if complete else None


def _hub() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        import huggingface_hub
    except ImportError as error:  # a folder needs only onnx
        lacking = {"extra": "encoder", "package": "huggingface-hub"}
        raise SetupError("extras.missing", purpose=Message("encoder.using"), **lacking) from error
    return huggingface_hub


def _download(name: str, progress: DownloadProgress | None) -> Path:
    hub = _hub()
    try:
        files = hub.model_info(name, timeout=_HUB_WAIT_SECONDS).siblings or []
        listed = {file.rfilename for file in files}
        quiet = {"tqdm_class": _reporting_bar(lambda *_: None)} if progress else {}
        folder = Path(hub.snapshot_download(name, allow_patterns=_SMALL_FILES, **quiet))
        # The weights come last, so a folder that has them is whole.
        for weights in [file for file in _WEIGHTS if file in listed][:1]:
            reported = {"tqdm_class": _reporting_bar(progress)} if progress else {}
            hub.hf_hub_download(name, weights, **reported)
    except GongdanError:  # from `progress`, to stop the download
        raise
    # The hub's client raises its HTTP library's errors, and that library differs by version.
    except Exception as error:
        raise SetupError(
            "encoder.cannot_download", name=name, cause=type(error).__name__
        ) from error
    return folder


def _reporting_bar(progress: DownloadProgress) -> type:
    """A progress bar for the hub's client that draws nothing and calls `progress`."""
    from tqdm import tqdm

    furthest = size = 0  # the client may count one file on two bars, as received and as written

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            nonlocal size
            super().__init__(*arguments, **options | {"disable": True})
            size = size or self.total or 0

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            furthest = max(furthest, int(self.n))
            progress(min(furthest, size or furthest), size)

    return Bar
