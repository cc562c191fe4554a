"""The matchers beside TF-IDF cosine and a BERT-base cross-encoder: quality and pairs a second."""

import time
from pathlib import Path

import bert_base
import numpy as np
from harness import PAIR_SETS, arguments, columns, kept, show
from sklearn.feature_extraction.text import TfidfVectorizer

from gongdan import Matcher


def labelled(path: Path) -> tuple[list[tuple[str, str]], np.ndarray]:
    firsts, seconds, labels = columns(path, "text1", "text2", "label")
    return list(zip(firsts, seconds, strict=True)), np.array(labels, int)


def trained(data: Path, work: Path, name: str, method: str) -> Path:
    folder = work / f"matcher-{method}-{name}"

    def fit() -> dict[str, object]:
        start = time.perf_counter()
        model = Matcher(method).fit(*labelled(data / name / "train.csv"))
        model.save(folder)
        return {"train_seconds": time.perf_counter() - start, **model.summary_["chosen"]}

    show(f"{name} {method}", **kept(work / f"{folder.name}.json", fit))
    return folder


def cosine_accuracy(folder: Path) -> float:
    (train, known), (test, truth) = labelled(folder / "train.csv"), labelled(folder / "test.csv")
    tfidf = TfidfVectorizer(analyzer="char", ngram_range=(1, 2)).fit(np.ravel(train))

    def cosines(pairs: list[tuple[str, str]]) -> np.ndarray:
        firsts, seconds = map(tfidf.transform, zip(*pairs, strict=True))
        return np.asarray(firsts.multiply(seconds).sum(axis=1)).ravel()

    fitted = cosines(train)
    threshold = max(np.linspace(0, 1, 101), key=lambda t: np.mean((fitted >= t) == known))
    return 100 * float(np.mean((cosines(test) >= threshold) == truth))


if __name__ == "__main__":
    parser = arguments(__doc__, PAIR_SETS)
    parser.add_argument("--methods", nargs="+", default=["fast", "accurate"])
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    for name in args.sets:
        pairs, truth = labelled(args.data / name / "test.csv")
        for method in args.methods:
            model = Matcher.load(trained(args.data, args.work, name, method))
            model.predict(pairs[:9])
            start = time.perf_counter()
            figures = model.evaluate(pairs, truth).figures()
            rate = len(pairs) / (time.perf_counter() - start)
            scores = {key: 100 * figures[key] for key in ("accuracy", "macro_f1")}
            show(f"{name} {method}", **scores, pairs_a_second=round(rate))
        if not args.no_peers:
            show(f"{name} TF-IDF cosine", accuracy=cosine_accuracy(args.data / name))
        if not args.no_peers and name == "disease-pairs":
            # A cross-encoder's speed does not depend on its weights, so it is timed untuned.
            sides = map(list, zip(*pairs[::10], strict=True))
            theirs = bert_base.rates(bert_base.ENCODER, *sides, int8=False)["float_torch"]
            show(f"{name} BERT-base", pairs_a_second=theirs, ratio=rate / theirs)
