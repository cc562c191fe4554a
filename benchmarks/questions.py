"""`accurate` search with and without labelled pairs, and `ask`."""

import random
import shutil
import time
from pathlib import Path

from harness import SEARCH_SETS, arguments, columns, kept, search_set, show
from match import trained

from gongdan import CaseBase


def fitted(path: Path, cases: list[dict[str, str]], method: str, **options: object) -> CaseBase:
    def fit() -> dict[str, object]:
        start = time.perf_counter()
        base.add(cases)
        return base.fit(method, **options) | {"fit_seconds": time.perf_counter() - start}

    base = CaseBase.open(path)
    show(path.name, **kept(path.with_suffix(".json"), fit))
    return base


def search(base: CaseBase, folder: Path) -> None:
    _, _, queries, mrr = search_set(folder)
    base.search(queries[0])
    start = time.perf_counter()
    found = base.search_many(queries)
    rate = len(queries) / (time.perf_counter() - start)
    show("  search", mrr=mrr([[hit.id for hit in hits] for hits in found]), queries_a_second=rate)


def ask(source: Path, pairs: Path) -> None:
    """Store the test pairs' second texts, less the partners of half the first; ask every first."""
    firsts, seconds, labels = columns(pairs, "text1", "text2", "label")
    label = dict(zip(zip(firsts, seconds, strict=True), labels, strict=True))
    label |= {(second, first): same for (first, second), same in label.items()}
    questions = list(dict.fromkeys(firsts))
    unlucky = set(random.Random(0).sample(questions, len(questions) // 2))
    same = [(a, b) for a, b, y in zip(firsts, seconds, labels, strict=True) if y == "1"]
    stored = set(seconds) - {b for a, b in same if a in unlucky}
    answerable = {a for a, b in same if b in stored}
    with CaseBase.open(shutil.copy(source, source.with_suffix(".ask"))) as base:
        base.remove([case.id for case in base])
        base.add(sorted(stored))
        for precision in (0.95, 0.9):
            replies = zip(questions, base.ask_many(questions, precision=precision), strict=True)
            given = {question: reply.hit.text for question, reply in replies if reply.hit}
            judged = [label[pair] == "1" for pair in given.items() if pair in label]
            show(
                f"  ask at {precision}",
                precision=sum(judged) / max(len(judged), 1),
                answerable_answered=len(answerable & given.keys()) / len(answerable),
                labelled_answers=len(judged),
                unlabelled_answers=len(given) - len(judged),
            )


if __name__ == "__main__":
    parser = arguments(__doc__, SEARCH_SETS)
    setups = ["fast", "fast+pairs", "accurate", "accurate+pairs", "accurate+pairs+matcher"]
    parser.add_argument("--setups", nargs="*", default=setups)
    args = parser.parse_args()
    for name in args.sets:
        ids, texts, _, _ = search_set(args.data / name)
        cases = [{"id": key, "text": text} for key, text in zip(ids, texts, strict=True)]
        pair_set = name.replace("search", "pairs")
        for setup in args.setups:
            options: dict[str, object] = {}
            if "pairs" in setup:
                if not (args.data / pair_set).exists():
                    continue
                rows = columns(args.data / pair_set / "train.csv", "text1", "text2", "label")
                options["pairs"] = list(zip(*rows, strict=True))
            if "matcher" in setup:
                options["matcher"] = trained(args.data, args.work, pair_set, "accurate")
            path = args.work / f"{name}-{setup}.db"
            with fitted(path, cases, setup.split("+")[0], **options) as base:
                search(base, args.data / name)
            if name == "disease-search":
                ask(path, args.data / pair_set / "test.csv")
