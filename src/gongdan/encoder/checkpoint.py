"""Reading an encoder's folder into plain arrays, and refusing one that would compute nonsense.

Every use of an encoder starts here, with or without torch. Only data is read: code that a folder
ships or names is never run.
"""

import json
import pickle
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer

from gongdan.encoder.layouts import LAYOUTS, POSITIONS, TASK_TYPES, TOKEN_TYPES, WORDS, Architecture
from gongdan.encoder.onnx_graph import ACTIVATIONS, EncoderArrays, Pooling
from gongdan.encoder.tokens import SECOND_TEXT, TAGS, Tokens
from gongdan.errors import SetupError
from gongdan.text.folding import fold_table

_LONGEST = 256
_PREFIX = re.compile(r"^(?:bert|roberta|albert|electra|ernie|distilbert)\.")
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}
_COMPUTING = ("embeddings", "encoder.", "transformer.")  # the rest are heads for other tasks
_SPARE_ROWS = 0.05  # an embedding table is often padded to a round size
_EVERYDAY_CHINESE = "请问我们这里的水电费怎么交已经反映多次还没有处理希望尽快解决谢谢"
_HAN = re.compile("[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Checkpoint:
    """An encoder's config, weights and vocabulary, checked against each other."""

    config: dict[str, Any]
    architecture: Architecture
    weights: dict[str, np.ndarray]  # named as in the bare model, with any task's head beside them
    tokens: Tokens
    pooling: Pooling

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The encoder in a folder, or a SetupError that says what is wrong with it."""
        config = _json(folder / "config.json")
        kind = str(config.get("model_type", "bert"))  # the first BERT folders name no type
        if kind not in LAYOUTS:
            raise SetupError("encoder.other_kind", folder=folder, kind=kind, kinds=[*LAYOUTS])
        stored, tokenizer = _stored_weights(folder), _tokenizer(folder)
        if LAYOUTS[kind].positions_follow_padding and _trained_as_bert(config, stored, tokenizer):
            kind = "bert"
        config["model_type"] = kind
        architecture = _architecture(folder, config)
        weights = {_plain_name(name): array for name, array in stored.items()}
        _check_weights(folder, weights, architecture)
        _check_vocabulary(folder, tokenizer, len(weights[WORDS]))
        longest = min(_LONGEST, len(weights[POSITIONS]) - architecture.first_position)
        tokens = Tokens(tokenizer.to_str(), longest, fold_table())
        return cls(config, architecture, weights, tokens, _pooling(folder))

    def arrays(self) -> EncoderArrays:
        """The whole encoder as it is, ready to be written as a graph."""
        return EncoderArrays(
            self.architecture, self.weights, self.first_tags(), self.tokens, self.pooling
        )

    def first_tags(self) -> np.ndarray:
        """The vector added for each tag before any tuning: BERT's own mark of a second text."""
        tags = np.zeros((TAGS, self.weights[WORDS].shape[1]), np.float32)
        if len(types := self.weights.get(TOKEN_TYPES, tags[:0])) > 1:
            tags[SECOND_TEXT::2] = types[1] - types[0]
        return tags


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError, TypeError) as error:
        raise _unreadable(path) from error


def _unreadable(path: Path) -> SetupError:
    return SetupError("encoder.unreadable", path=path)


def _architecture(folder: Path, config: Mapping[str, Any]) -> Architecture:
    try:
        architecture = Architecture.from_config(config)
    except (KeyError, TypeError, ValueError) as error:
        raise _unreadable(folder / "config.json") from error
    unusual = {
        "hidden_act": architecture.activation not in ACTIVATIONS,
        "position_embedding_type": config.get("position_embedding_type") not in (None, "absolute"),
        "is_decoder": config.get("is_decoder"),
    }
    if settings := [name for name, found in unusual.items() if found]:
        raise SetupError("encoder.unusual", folder=folder, settings=settings)
    return architecture


def _stored_weights(folder: Path) -> dict[str, np.ndarray]:
    path = folder / "model.safetensors"
    if not path.is_file():
        return _pickled_weights(folder / "pytorch_model.bin")
    try:
        # NumPy knows bfloat16 through onnx, which is imported by now.
        with safe_open(path, "numpy") as file:
            names = file.keys()
            return {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise _unreadable(path) from error


def _pickled_weights(path: Path) -> dict[str, np.ndarray]:
    if find_spec("torch") is None:
        raise SetupError("encoder.needs_safetensors", folder=path.parent)
    import torch

    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        return {name: tensor.detach().float().numpy() for name, tensor in stored.items()}
    except (OSError, EOFError, LookupError, RuntimeError, AttributeError, pickle.PickleError) as e:
        raise _unreadable(path) from e


def _plain_name(name: str) -> str:
    module, dot, last = _PREFIX.sub("", name).rpartition(".")
    return module + dot + _OLD_NAMES.get(last, last)


def _trained_as_bert(
    config: Mapping[str, Any], stored: Mapping[str, np.ndarray], tokenizer: Tokenizer
) -> bool:
    """Most Chinese "RoBERTa" encoders are BERT trained longer, whose positions start at 0."""
    if POSITIONS not in stored:
        return f"bert.{POSITIONS}" in stored
    # A true RoBERTa never trains the position of its padding.
    padding = config.get("pad_token_id", 1) or 0
    return tokenizer.token_to_id("[CLS]") is not None and stored[POSITIONS][padding].any()


def _check_weights(
    folder: Path, weights: Mapping[str, np.ndarray], architecture: Architecture
) -> None:
    shapes = architecture.shapes
    if missing := [name for name in shapes if name not in weights]:
        raise SetupError(
            "encoder.weights_missing", folder=folder, count=len(missing), name=missing[0]
        )
    for name, array in weights.items():
        computes = name.startswith(_COMPUTING) and not name.endswith("_ids") and name != TASK_TYPES
        if (name in shapes or computes) and array.shape != shapes.get(name):
            raise SetupError("encoder.weights_unmatched", folder=folder, name=name)
        if name in shapes and not np.isfinite(array).all():
            raise SetupError("encoder.weights_damaged", folder=folder, name=name)


def _tokenizer(folder: Path) -> Tokenizer:
    """By the files that are there. The config's type often names another kind of tokenizer."""
    described, listed = folder / "tokenizer.json", folder / "vocab.txt"
    lowercase = _json(folder / "tokenizer_config.json").get("do_lower_case", True)
    try:
        if described.is_file():
            return Tokenizer.from_str(described.read_text(encoding="utf-8-sig"))
        if listed.is_file():
            # Not splitlines: Chinese vocabularies hold Unicode's line separator as a token.
            lines = listed.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
            numbered = {token: number for number, token in enumerate(lines)}
            return Tokenizer.from_str(
                BertWordPieceTokenizer(numbered, lowercase=lowercase).to_str()
            )
        import transformers

        converted = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return converted.backend_tokenizer
    except Exception as error:  # the tokenizers library raises no narrower class
        raise SetupError("encoder.no_vocabulary", folder=folder) from error


def _check_vocabulary(folder: Path, tokenizer: Tokenizer, rows: int) -> None:
    vocabulary = tokenizer.get_vocab()
    size = max(vocabulary.values(), default=-1) + 1
    if not rows * (1 - _SPARE_ROWS) <= size <= rows:
        raise SetupError("encoder.vocabulary_unmatched", folder=folder, tokens=size, rows=rows)
    tokenizer.no_padding()
    unknown = {vocabulary.get(name) for name in ("[UNK]", "<unk>")}
    if unknown == {None} or len(tokenizer.encode("").ids) != 2:
        raise SetupError("encoder.no_vocabulary", folder=folder)
    read = [unknown.isdisjoint(tokenizer.encode(character).ids) for character in _EVERYDAY_CHINESE]
    # A vocabulary made for one trade's texts may lack everyday characters, yet is mostly Chinese.
    if np.mean(read) < 0.8 and sum(bool(_HAN.search(token)) for token in vocabulary) < size / 2:
        raise SetupError("encoder.not_chinese", folder=folder)


def _pooling(folder: Path) -> Pooling:
    """What a sentence-transformers folder declares; other encoders take the mean."""
    declared = _json(folder / "1_Pooling" / "config.json")
    first = declared.get("pooling_mode_cls_token") or declared.get("pooling_mode") == "cls"
    return "first" if first else "mean"
