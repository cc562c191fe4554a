"""Running an exported encoder, with no torch.

Only inputs of the same length share a call, so nothing is padded, and the graph scales each
token by itself. An input therefore gets the same output alone and in any batch.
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
from gongdan.neural.tokens import Piece, Tokens

onnxruntime.disable_telemetry_events()

_TOKENS_A_CALL = 512


class ServedEncoder:
    def __init__(self, graph: bytes, tokens: Tokens) -> None:
        self.graph, self.tokens = graph, tokens
        options = onnxruntime.SessionOptions()
        # A call a core is quicker than every core on each call.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            graph,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # many times slower than its parts
        )

        self.width: int = self._session.get_outputs()[0].shape[1]

    def __reduce__(self) -> tuple[type, tuple[bytes, Tokens]]:
        return type(self), (self.graph, self.tokens)

    def run(self, pieces: Sequence[Piece]) -> np.ndarray:
        """One row of outputs a piece."""
        by_length = defaultdict(list)
        for row, piece in enumerate(pieces):
            by_length[len(piece.ids)].append(row)
        batches = []
        for length, rows in sorted(by_length.items(), reverse=True):
            calls = min(len(rows), -(-len(rows) * length // _TOKENS_A_CALL))
            batches += [rows[call::calls] for call in range(calls)]
        outputs = np.empty((len(pieces), self.width), np.float32)

        def run_batch(rows: list[int]) -> None:
            ids, tags = np.array([pieces[row] for row in rows], np.int64).swapaxes(0, 1)
            outputs[rows] = self._session.run(None, {"ids": ids, "tags": tags})[0]

        parallel.each(run_batch, batches)
        return outputs

    def save(self, bundle: Bundle, name: str) -> None:
        bundle.files[f"{name}.onnx"] = self.graph
        bundle.files[f"{name}-tokenizer.json"] = self.tokens.description.encode("utf-8")
        bundle.put_json(name, {"longest": self.tokens.longest})

    @classmethod
    def load(cls, bundle: Bundle, name: str) -> Self:
        description = bundle.files[f"{name}-tokenizer.json"].decode("utf-8")
        return cls(bundle.files[f"{name}.onnx"], Tokens(description, bundle.json(name)["longest"]))
