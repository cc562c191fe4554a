"""`fast` beside fastText and TF-IDF with LinearSVC: quality, speed and honest confidence."""

import time
from pathlib import Path

import numpy as np
from fasttext_peer import FastText
from harness import CLASSIFY_SETS, arguments, best_seconds, columns, show
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from gongdan import Classifier
from gongdan.learning.metrics import precision_curve


def quality(model: Classifier, texts: list[str], truth: list[str]) -> dict[str, float]:
    result = model.evaluate(texts, truth)
    figures = result.figures()
    _, kept, precision = precision_curve(result.confidence, result.right)
    hindsight = kept[precision >= model.precision].max(initial=1) / len(truth)
    bins = np.array_split(np.argsort(result.confidence), 10)
    gaps = [abs(result.confidence[rows].mean() - result.right[rows].mean()) for rows in bins]
    return {
        "macro_f1": 100 * figures["macro_f1"],
        "routed_precision": figures["routed_precision"] or 0.0,
        "routed": figures["routed_share"],
        "of_hindsight": figures["routed_share"] / hindsight,
        "calibration_error": float(np.mean(gaps)),
    }


def tuned_svm(train: list[list[str]], texts: list[str], truth: list[str]) -> float:
    grid = {"C": [0.1, 0.3, 1], "class_weight": [None, "balanced"]}
    search = GridSearchCV(LinearSVC(), grid, scoring="f1_macro", cv=3)
    vectoriser = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    predicted = make_pipeline(vectoriser, search).fit(*train).predict(texts)
    return 100 * f1_score(truth, predicted, labels=np.unique(truth), average="macro")


def measure(folder: Path, work: Path, peers: bool) -> None:
    train = columns(folder / "train.csv", "text", "label")
    texts, truth = columns(folder / "test.csv", "text", "label")
    runs = []
    for seed in range(3):
        start = time.perf_counter()
        model = Classifier(seed=seed).fit(*train)
        runs.append({"train_seconds": time.perf_counter() - start} | quality(model, texts, truth))
        show(f"{folder.name} fast, seed {seed}", **runs[-1])
    show(f"{folder.name} fast, mean", **{k: np.mean([run[k] for run in runs]) for k in runs[0]})
    if not peers:
        return
    peer = FastText(folder, work)
    ours = len(texts) / best_seconds(lambda: model.classify(texts).labels, 20)
    theirs = len(texts) / best_seconds(lambda: peer.predict(texts), 20)
    reasons = len(texts) / best_seconds(lambda: model.classify(texts).reasons)
    show(
        f"{folder.name} texts a second",
        fast=round(ours),
        fasttext=round(theirs),
        ratio=ours / theirs,
        fast_with_reasons=round(reasons),
    )
    svm = tuned_svm(train, texts, truth)
    show(f"{folder.name} peers' macro-F1", fasttext=100 * peer.macro_f1(folder), svm=svm)


if __name__ == "__main__":
    parser = arguments(__doc__, CLASSIFY_SETS)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    for name in args.sets:
        measure(args.data / name, args.work, not args.no_peers)
