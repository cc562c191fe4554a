"""Running exported encoders and networks, with no torch.

An input gets the same output alone and in any batch. Only inputs of the same length share an
encoder's call, and its graph scales each token by itself; a network takes one row a call.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
import onnxruntime

from gongdan import parallel
from gongdan.bundle import Bundle
from gongdan.encoder.tokens import Piece, Tokens
from gongdan.text.folding import load_fold_table, save_fold_table

onnxruntime.disable_telemetry_events()

EVERY_TOKEN = "every_token"  # the first axis of an encoder that does not pool
Row = Sequence[np.ndarray]  # a network's input: one text, or the two of a pair
_TOKENS_A_CALL = 512


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """A session on the CPU that runs each call on one thread."""
    options = onnxruntime.SessionOptions()
    # A call a core is quicker than every core on each call.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        graph,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # many times slower than its parts
    )


class ServedEncoder:
    """An encoder's ONNX graph with its tokenizer."""

    def __init__(self, graph: bytes, tokens: Tokens) -> None:
        self.graph, self.tokens, self._session = graph, tokens, open_session(graph)
        shape = self._session.get_outputs()[0].shape
        self._pooled, self.width = shape[0] != EVERY_TOKEN, int(shape[1])

    def __reduce__(self) -> tuple[type, tuple[bytes, Tokens]]:
        return type(self), (self.graph, self.tokens)

    def run(self, pieces: Sequence[Piece]) -> np.ndarray:
        """One row of outputs a piece; or a token, if the encoder does not pool."""
        by_length = defaultdict(list)
        for row, piece in enumerate(pieces):
            by_length[len(piece.ids)].append(row)
        batches = []
        for length, rows in sorted(by_length.items(), reverse=True):
            calls = min(len(rows), -(-len(rows) * length // _TOKENS_A_CALL))
            batches += [rows[call::calls] for call in range(calls)]
        starts = np.cumsum([0, *(1 if self._pooled else len(piece.ids) for piece in pieces)])
        outputs = np.empty((starts[-1], self.width), np.float32)

        def run_batch(rows: list[int]) -> None:
            ids, tags = np.array([pieces[row] for row in rows], np.int64).swapaxes(0, 1)
            found = self._session.run(None, {"ids": ids, "tags": tags})[0]
            outputs[(starts[rows, None] + np.arange(len(found) // len(rows))).ravel()] = found

        parallel.each(run_batch, batches)
        return outputs

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector a text; a long text's is the mean over its windows."""
        pieces, starts = self.tokens.windows(texts)
        outputs = self.run(pieces)
        sums = np.add.reduceat(outputs, starts[:-1]) if len(texts) else outputs
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)

    def save(self, bundle: Bundle, name: str) -> None:
        """Add the graph, the tokenizer and the folding table to a model's files."""
        bundle.files[f"{name}.onnx"] = self.graph
        bundle.files[f"{name}-tokenizer.json"] = self.tokens.description.encode("utf-8")
        bundle.put_json(name, {"longest": self.tokens.longest})
        save_fold_table(bundle, self.tokens.folding)

    @classmethod
    def load(cls, bundle: Bundle, name: str) -> Self:
        """The encoder that `save` stored under `name`."""
        description = bundle.files[f"{name}-tokenizer.json"].decode("utf-8")
        tokens = Tokens(description, bundle.json(name)["longest"], load_fold_table(bundle))
        return cls(bundle.files[f"{name}.onnx"], tokens)


def stacked(rows: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
    """A network's padded inputs and their lengths: all the first texts, then any second."""
    texts = [text for side in zip(*rows, strict=True) for text in side]
    lengths = np.array([len(text) for text in texts], np.int64)
    kind = np.int64 if texts[0].ndim == 1 else np.float32
    inputs = np.zeros((len(texts), lengths.max(), *texts[0].shape[1:]), kind)
    for padded, text in zip(inputs, texts, strict=True):
        padded[: len(text)] = text
    return inputs, lengths


class ServedNetwork:
    """A trained network's ONNX graph."""

    def __init__(self, graph: bytes) -> None:
        self.graph, self._session = graph, open_session(graph)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self.graph,)

    def outputs(self, row: Row) -> list[np.ndarray]:
        """One row's class scores, and any outputs that explain them."""
        inputs, lengths = stacked([row])
        return self._session.run(None, {"inputs": inputs, "lengths": lengths})

    def scores(self, rows: Sequence[Row]) -> np.ndarray:
        """Each row's class scores."""
        found = parallel.each(lambda row: self.outputs(row)[0][0], rows)
        return np.array(found, np.float32).reshape(-1, self._session.get_outputs()[0].shape[1])

    def save(self, bundle: Bundle) -> None:
        """Add the graph to a model's files."""
        bundle.files["network.onnx"] = self.graph

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        return cls(bundle.files["network.onnx"])
