"""`accurate` search with and without labelled pairs, and `ask`."""

import random
import shutil
import time
from pathlib import Path

from harness import PAIR_SETS, SEARCH_SETS, arguments, columns, kept, search_set, show
from match import trained

from gongdan import CaseBase, Matcher
from gongdan.cases.answering import CANDIDATES, MATCHER_THRESHOLD, Answerer
from gongdan.cases.trial import Trial
from gongdan.index.bm25 import Bm25
from gongdan.match.pairs import as_answers, labelled_pairs, with_splits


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
        replies = zip(questions, base.ask_many(questions), strict=True)
        given = {question: reply.hit.text for question, reply in replies if reply.hit}
    matcherd = [label[pair] == "1" for pair in given.items() if pair in label]
    show(
        "  ask",
        precision=sum(matcherd) / max(len(matcherd), 1),
        answerable_answered=len(answerable & given.keys()) / len(answerable),
        labelled_answers=len(matcherd),
        unlabelled_answers=len(given) - len(matcherd),
    )


def defaults(folder: Path) -> None:
    """The precision of the two default thresholds, rehearsed on training pairs."""
    firsts, seconds, labels = columns(folder / "train.csv", "text1", "text2", "label")
    pairs = labelled_pairs(firsts, seconds, as_answers(labels), 0)
    train, held = (pairs.subset(rows) for rows in pairs.splits[0])
    matcher = Matcher().fit_pairs(with_splits(train, 0))
    for answerer, asked in ((Answerer(), pairs), (Answerer(matcher, MATCHER_THRESHOLD), held)):
        trial = Trial.of(asked, 0)
        found = Bm25.of(trial.stored).search(trial.queries, CANDIDATES).positions.tolist()
        candidates = [[(trial.stored[p], 0.0) for p in row if p >= 0] for row in found]
        verdicts = answerer.verdicts(trial.queries, candidates)
        matcherd = [
            known[row[verdict.place]]
            for verdict, row, known in zip(verdicts, found, trial.verdicts, strict=True)
            if verdict.score >= answerer.threshold and row[verdict.place] in known
        ]
        show(f"{folder.name} at {answerer.threshold}", right=sum(matcherd), of=len(matcherd))


if __name__ == "__main__":
    parser = arguments(__doc__, SEARCH_SETS)
    setups = ["fast", "fast+pairs", "accurate", "accurate+pairs", "accurate+pairs+matcher"]
    parser.add_argument("--setups", nargs="*", default=setups)
    args = parser.parse_args()
    for name in PAIR_SETS:
        defaults(args.data / name)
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
