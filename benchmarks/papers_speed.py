"""How fast the papers' methods run. Takes the models that `papers.py` keeps in --work."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from harness import arguments, best_seconds, columns, show

from gongdan import Classifier, Matcher, parallel
from gongdan.encoder.loop import similar_batches
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.methods.levy_elm.elm import ElmFitness
from gongdan.methods.networks.architectures.dense_bigru import DenseBiGru
from gongdan.methods.networks.network_training import tensors
from gongdan.methods.networks.readers import LONGEST_QUESTION
from gongdan.methods.population_search import SEARCHES, SearchProblem

_MEALPY = """
import timeit, numpy as np
from mealpy import SSA, FloatVar
bounds = FloatVar(lb=[-100.0] * 30, ub=[100.0] * 30)
problem = {"obj_func": lambda x: np.dot(x, x), "bounds": bounds, "minmax": "min", "log_to": None}
print(min(timeit.repeat(lambda: SSA.OriginalSSA(300, 30).solve(problem), number=1, repeat=5)))
"""


def sparrows(args) -> None:
    def search() -> None:
        # The birds are evaluated once an iteration, and the three scouts again.
        problem = SearchProblem(lambda x: (x * x).sum(axis=1), 30, -100, 100, 30 + 300 * 33)
        SEARCHES["ssa"](problem, 30, np.random.default_rng(0))

    ours = best_seconds(search)
    theirs = float(subprocess.check_output([args.mealpy_python, "-c", _MEALPY]))
    show("sparrow search", seconds=ours, mealpy=theirs, ratio=theirs / ours)


def elm(args) -> None:
    rng, (rows, trained, width, hidden, classes) = (
        np.random.default_rng(0),
        (9400, 8750, 768, 128, 10),
    )
    features, targets = rng.normal(size=(rows, width)), rng.integers(classes, size=rows)
    fitness = ElmFitness(features, targets, trained, classes, hidden)
    point, inputs = rng.uniform(-1, 1, (width + 1) * hidden), features.astype(np.float32)
    weights, wanted = np.float32(point.reshape(-1, hidden)[:-1]), inputs[:trained, :classes].copy()

    def products() -> None:
        units = inputs @ weights
        known = units[:trained]
        known.T @ known
        units @ (known.T @ wanted)

    with parallel.single_threaded_blas():
        ours, bare = best_seconds(lambda: fitness.fitness(point), 50), best_seconds(products, 50)
    show("ELM fitness", milliseconds=1000 * ours, bare=1000 * bare, ratio=ours / bare)


def kept_models(folder: Path) -> dict[str, Path]:
    runs = {path.stem.rpartition("-")[0]: path for path in sorted(folder.glob("*.json"))}
    return {name: folder / json.loads(path.read_bytes())["model"] for name, path in runs.items()}


def eager_seconds(pairs: list[tuple[str, str]]) -> float:
    """BERT and the network in float PyTorch: each text once, in batches of like length.

    Speed does not depend on the weights, so the network is timed untrained.
    """
    encoder = Encoder(encoder_folder(TO_FINE_TUNE)).eval()
    encoder.body.set_attn_implementation("sdpa")
    network = DenseBiGru(torch.nn.Identity(), encoder.width).eval()
    start, texts, vectors = time.perf_counter(), list({t for pair in pairs for t in pair}), {}
    pieces = encoder.tokens.cut(texts, LONGEST_QUESTION)
    with torch.inference_mode():
        for batch in similar_batches(np.array([len(p.ids) for p in pieces]), 64, None):
            states = encoder.states([pieces[row] for row in batch])[0][-1].numpy()
            for row, own in zip(batch, states, strict=True):
                vectors[texts[row]] = own[1 : len(pieces[row].ids) - 1]
        rows = [[vectors[text] for text in pair] for pair in pairs]
        for batch in similar_batches(np.array([max(map(len, row)) for row in rows]), 64, None):
            network(*tensors([rows[row] for row in batch], "cpu"))
    return time.perf_counter() - start


def matchers(args) -> None:
    sides = columns(args.data / "disease-pairs" / "test.csv", "text1", "text2")
    pairs, seconds = [*zip(*sides, strict=True)][:1700], {}
    for name, folder in kept_models(args.work / "papers-dense").items():
        (model := Matcher.load(folder)).predict(pairs[:9])
        seconds[name] = best_seconds(lambda model=model: model.predict(pairs), 1)
        show(name, seconds=seconds[name])
    eager = eager_seconds(pairs)
    show("dense-bigru, eager", seconds=eager, ratio=eager / seconds["dense-bigru"])


def classifiers(args) -> None:
    texts = columns(args.data / "long-reviews" / "test.csv", "text")[0][::4]
    for name, folder in kept_models(args.work / "papers-resnet").items():
        (model := Classifier.load(folder)).predict(texts[:9])
        seconds = best_seconds(lambda model=model: model.predict(texts), 1)
        show(name, texts_a_second=round(len(texts) / seconds))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sparrows, elm, matchers, classifiers)}
    parser = arguments(__doc__, list(parts))
    parser.add_argument("--mealpy-python", default=sys.executable, help="it pins an old NumPy")
    args = parser.parse_args()
    for name in args.sets:
        parts[name](args)
