"""fastText on characters: the fixed settings that are timed, and its own five-minute tuning."""

import random
import time
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
from harness import CLASSIFY_SETS, arguments, columns, kept, show
from sklearn.metrics import f1_score


def spaced(texts: list[str]) -> list[str]:
    return [" ".join(text.replace("\n", " ")) for text in texts]


class FastText:
    def __init__(self, folder: Path, work: Path, autotune: bool = False, **more: Any) -> None:
        texts, labels = columns(folder / "train.csv", "text", "label")
        self.classes, targets = np.unique(labels, return_inverse=True)
        lines = [f"__label__{t} {text}\n" for t, text in zip(targets, spaced(texts), strict=True)]
        random.Random(0).shuffle(lines)
        held_out = len(lines) // 10 if autotune else 0
        work.mkdir(parents=True, exist_ok=True)
        train, validation = work / "fasttext-train.txt", work / "fasttext-validation.txt"
        train.write_text("".join(lines[held_out:]), encoding="utf-8")
        validation.write_text("".join(lines[:held_out]), encoding="utf-8")
        tuned = {"autotuneValidationFile": str(validation), "autotuneDuration": 300}
        settings = tuned if autotune else {"epoch": 25, "wordNgrams": 2, "lr": 0.5}
        self.model = fasttext.train_supervised(str(train), verbose=0, **settings, **more)

    def predict(self, texts: list[str]) -> Any:
        return self.model.predict(spaced(texts))

    def macro_f1(self, folder: Path) -> float:
        texts, truth = columns(folder / "test.csv", "text", "label")
        numbers = [int(label.removeprefix("__label__")) for (label,) in self.predict(texts)[0]]
        return f1_score(truth, self.classes[numbers], labels=np.unique(truth), average="macro")


def autotuned(folder: Path, work: Path) -> dict[str, Any]:
    def measure() -> dict[str, Any]:
        start = time.perf_counter()
        model = FastText(folder, work, autotune=True)
        return {"train_seconds": time.perf_counter() - start, "macro_f1": model.macro_f1(folder)}

    return kept(work / f"fasttext-autotune-{folder.name}.json", measure)


if __name__ == "__main__":
    args = arguments(__doc__, CLASSIFY_SETS).parse_args()
    for name in args.sets:
        show(f"{name} fastText autotune", **autotuned(args.data / name, args.work))
