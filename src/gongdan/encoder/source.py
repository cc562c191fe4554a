"""Finding an encoder's files, in a folder or on the model hub."""

import os
import re
from pathlib import Path

from gongdan.errors import SetupError
from gongdan.extras import require

TO_FINE_TUNE = "google-bert/bert-base-chinese"
TO_RETRIEVE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_HUB_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_SMALL_FILES = ["*.json", "vocab.txt", "merges.txt", "*.model"]
_HUB_WAIT_SECONDS = 10


def encoder_folder(encoder: str | Path) -> Path:
    """The hub is asked only for an `owner/name` that is neither a local path nor downloaded."""
    require("train", "Training with an encoder")
    path = Path(encoder).expanduser()
    if _is_complete(path):
        return path
    if path.exists():
        raise SetupError(
            f"{path} is not an encoder's folder: it needs config.json, {_WEIGHTS[0]} and the "
            "tokenizer's files."
        )
    if isinstance(encoder, Path) or not _HUB_NAME.fullmatch(encoder) or path.parent.exists():
        raise SetupError(
            f"The encoder folder {path} does not exist. Give a folder, or a hub name with its "
            f"owner, such as {TO_FINE_TUNE}."
        )
    return _download(encoder)


def _is_complete(folder: Path) -> bool:
    needs = (["config.json"], _WEIGHTS, ["tokenizer.json", "vocab.txt", "tokenizer_config.json"])
    return all(any((folder / name).is_file() for name in names) for names in needs)


def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    config = hub.try_to_load_from_cache(name, "config.json")
    if isinstance(config, str) and _is_complete(Path(config).parent):
        return Path(config).parent
    try:
        listed = {
            file.rfilename
            for file in hub.model_info(name, timeout=_HUB_WAIT_SECONDS).siblings or []
        }
        weights = [file for file in _WEIGHTS if file in listed][:1]
        folder = Path(hub.snapshot_download(name, allow_patterns=_SMALL_FILES + weights))
    # The hub's client raises its HTTP library's errors, and that library differs by version.
    except Exception as error:
        raise SetupError(
            f"Cannot download the encoder {name} ({type(error).__name__}). Check the name and the "
            "network, set HF_ENDPOINT to a mirror, or copy the encoder's folder here and pass it "
            "to --encoder."
        ) from error
    return encoder_folder(folder)
