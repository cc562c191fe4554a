"""`fast` with its reasons beside fastText's labels alone, and how many phrases are whole words."""

from itertools import accumulate
from pathlib import Path

import rjieba
from fasttext_peer import FastText
from harness import CLASSIFY_SETS, arguments, best_seconds, columns, show

from gongdan import Classifier


def is_whole(phrase: str, text: str) -> bool:
    edges = {0, *accumulate(map(len, rjieba.cut(text)))}
    return any(text.startswith(phrase, at) and at + len(phrase) in edges for at in edges)


def measure(folder: Path, work: Path) -> None:
    model = Classifier().fit(*columns(folder / "train.csv", "text", "label"))
    peer = FastText(folder, work, bucket=200_000)
    (texts,) = columns(folder / "test.csv", "text")
    ours = len(texts) / best_seconds(lambda: model.classify(texts).reasons, 15)
    theirs = len(texts) / best_seconds(lambda: peer.predict(texts), 7)
    found = zip(texts, model.classify(texts).phrases, strict=True)
    whole = [is_whole(phrase, text) for text, phrases in found for phrase in phrases]
    figures = {"with_reasons": round(ours), "fasttext": round(theirs), "ratio": ours / theirs}
    show(f"{folder.name} texts a second", **figures, whole_words=sum(whole) / len(whole))


if __name__ == "__main__":
    args = arguments(__doc__, CLASSIFY_SETS).parse_args()
    for name in args.sets:
        measure(args.data / name, args.work)
