"""`accurate` beside a fine-tuned BERT-base: quality, training time and texts a second."""

import time
from pathlib import Path

import bert_base
from classify_fast import quality
from harness import CLASSIFY_SETS, arguments, best_seconds, columns, kept, show

from gongdan import Classifier


def measure(data: Path, work: Path, name: str, seed: int, peers: bool) -> None:
    train = columns(data / name / "train.csv", "text", "label")
    texts, truth = columns(data / name / "test.csv", "text", "label")
    folder = work / f"accurate-{name}-{seed}"

    def fit() -> dict[str, object]:
        start = time.perf_counter()
        model = Classifier("accurate", seed=seed).fit(*train)
        seconds = time.perf_counter() - start
        model.save(folder)
        return {"train_seconds": seconds, **model.summary_.chosen}

    show(f"{name} accurate", **kept(work / f"{folder.name}.json", fit))
    model = Classifier.load(folder)
    ours = len(texts) / best_seconds(lambda: model.classify(texts), 3 if peers else 1)
    show(f"{name} accurate", **quality(model, texts, truth), texts_a_second=ours)
    if peers:
        bert, figures = bert_base.trained(data, work, name)
        rates = bert_base.rates(bert, texts[:: len(texts) // 1000])
        ratios = {f"against_{kind}": ours / rate for kind, rate in rates.items()}
        show(f"{name} BERT-base", **figures, **rates, **ratios)


if __name__ == "__main__":
    parser = arguments(__doc__, CLASSIFY_SETS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    for name in args.sets:
        peers = not args.no_peers and name != "long-reviews"
        measure(args.data, args.work, name, args.seed, peers)
