"""`fast` and `fused-similarity` search beside bm25s and a plain loop: quality and speed."""

import math
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path

import bm25s
import numpy as np
from harness import SEARCH_SETS, arguments, best_seconds, columns, large_base, search_set, show
from pypinyin import lazy_pinyin

from gongdan import CaseBase
from gongdan.methods.fused.scorer import FusedScorer
from gongdan.parallel import CORES
from gongdan.text.words import is_code

UNITS = re.compile(r"[a-z0-9]+(?:\.\d+)*|\w")


def tokens(text: str) -> list[str]:
    units = UNITS.findall(text.lower())
    return units + [f"{a} {b}" for a, b in pairwise(units)]


def peer_index(texts: list[str]) -> bm25s.BM25:
    index = bm25s.BM25(backend="numba")
    index.index([tokens(text) for text in texts], show_progress=False)
    return index


def peer_search(index: bm25s.BM25, queries: list[str]) -> np.ndarray:
    return index.retrieve([*map(tokens, queries)], k=10, n_threads=CORES, show_progress=False)[0]


def misheard(queries: list[str], texts: list[str]) -> list[str]:
    """One character in eight becomes another of the same sound that some text uses."""
    rng, alike = random.Random(0), defaultdict(list)
    sound = {c: lazy_pinyin(c)[0] for c in sorted(set("".join(texts + queries)))}
    for character, syllable in sound.items():
        alike[syllable].append(character)

    def typed(character: str) -> str:
        others = [other for other in alike[sound[character]] if other != character]
        return rng.choice(others) if others and rng.random() < 1 / 8 else character

    return ["".join(map(typed, query)) for query in queries]


def quality(folder: Path, scratch: Path) -> None:
    ids, texts, queries, mrr = search_set(folder)
    with CaseBase.open(scratch / folder.name) as base:
        base.add({"id": key, "text": text} for key, text in zip(ids, texts, strict=True))
        ours = mrr([[hit.id for hit in hits] for hits in base.search_many(queries)])
        mistyped = mrr(
            [[hit.id for hit in hits] for hits in base.search_many(misheard(queries, texts))]
        )
    theirs = mrr(np.array(ids)[peer_search(peer_index(texts), queries)].tolist())
    show(f"{folder.name} MRR@10", fast=ours, bm25s=theirs, misheard=mistyped, share=mistyped / ours)


def fast_speed(base: CaseBase, path: Path, texts: list[str], queries: list[str]) -> None:
    start = time.perf_counter()
    peer = peer_index(texts)
    rebuild = time.perf_counter() - start
    ours = len(queries) / best_seconds(lambda: base.search_many(queries))
    theirs = len(queries) / best_seconds(lambda: peer_search(peer, queries), 3)
    read = best_seconds(lambda: [hit.text for hits in base.search_many(queries) for hit in hits])
    singly = 200 / best_seconds(lambda: [base.search(query) for query in queries[:200]], 3)
    show(
        "  queries a second",
        fast=round(ours),
        bm25s=round(theirs),
        ratio=ours / theirs,
        singly=round(singly),
        reading_every_hit=round(len(queries) / read),
    )
    times = []
    for number in range(50):
        start = time.perf_counter()
        base.add({"id": f"new{number}", "text": f"发动机冒黑烟 x{number}"})
        found = base.search(f"冒黑烟 x{number}")[0].id
        times.append(time.perf_counter() - start)
        assert found == f"new{number}"
    base.remove(f"new{number}" for number in range(50))
    show(
        "  adding one",
        milliseconds=1000 * np.mean(times),
        rebuild_seconds=rebuild,
        ratio=rebuild / np.mean(times),
    )
    command = [sys.executable, "-m", "gongdan", "search", str(path), queries[0]]
    seconds = best_seconds(lambda: subprocess.check_output(command), 2)
    show("  one search from the command line", seconds=seconds, megabytes=path.stat().st_size >> 20)


def plain_loop(scorer: FusedScorer, query: str, texts: list[str]) -> tuple[list[float], float]:
    """The paper's formulas pair by pair in NumPy, on texts segmented and embedded beforehand."""
    row = {word: n for n, word in enumerate(scorer.vectors.words) if not is_code(word)}
    vectors = scorer.vectors.vectors / np.linalg.norm(scorer.vectors.vectors, axis=1)[:, None]
    vectors, rarest = np.vstack([vectors, np.zeros_like(vectors[:1])]), max(scorer.weights.values())

    def prepared(text: str) -> tuple[np.ndarray, ...]:
        words = scorer.words(text)
        return (
            np.array([hash(w.text) for w in words]),
            np.array([row.get(w.text, -1) for w in words], int),
            np.array([scorer.weights.get(w.text, rarest) for w in words]),
            np.array([w.word_class for w in words], int),
        )

    def alike(a: tuple[np.ndarray, ...], b: tuple[np.ndarray, ...]) -> np.ndarray:
        cosines = vectors[a[1]] @ vectors[b[1]].T
        return np.where(
            a[0][:, None] == b[0], 1, cosines * (cosines >= scorer.settings.word_threshold)
        )

    asked, stored, scores = prepared(query), [prepared(text) for text in texts], []
    start = time.perf_counter()
    by_class = np.array([0.9, 0.7, 0.5, 0.3])
    for rank, word_class in enumerate(sorted(set(asked[3]))):
        by_class[word_class] = 1 - 0.2 * rank
    a = asked[2] * by_class[asked[3]]
    own = a @ alike(asked, asked) @ a
    for case in stored:
        b, table = case[2] * by_class[case[3]], alike(asked, case)
        cosine = (
            min(1, a @ table @ b / math.sqrt(own * (b @ alike(case, case) @ b))) if len(b) else 0
        )
        partners = {}
        while table.size and table.max() > 0.5:
            word, place = np.unravel_index(table.argmax(), table.shape)
            partners[word], table[word], table[:, place] = place, 0, 0
        places = [partners[word] for word in sorted(partners)]
        swaps = sum(x > y for n, x in enumerate(places) for y in places[n + 1 :])
        order = min(1, 2 * len(places) / len(a)) / (1 + swaps / len(places)) if places else 0
        scores.append(cosine * order)
    return sorted(scores, reverse=True)[:10], time.perf_counter() - start


def fused_speed(base: CaseBase, texts: list[str], queries: list[str]) -> None:
    fitting = best_seconds(lambda: base.fit("fused-similarity"), 1)
    ours = best_seconds(lambda: base.search_many(queries[::15]), 2) / len(queries[::15])
    hits = base.search(queries[0])
    expected, theirs = plain_loop(base.retriever.scorer, queries[0], texts)
    same = np.allclose([hit.score for hit in hits], expected, atol=1e-4)
    show(
        "  fused-similarity",
        fit_seconds=fitting,
        milliseconds=1000 * ours,
        loop_seconds=theirs,
        ratio=theirs / ours,
        same_top_10=same,
    )


if __name__ == "__main__":
    parser = arguments(__doc__, SEARCH_SETS)
    parser.add_argument("--sizes", type=int, nargs="*", default=[55_903, 559_030])
    parser.add_argument("--no-fused", action="store_true")
    args = parser.parse_args()
    asked = [
        q for name in SEARCH_SETS for q in columns(args.data / name / "queries.csv", "text")[0]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.sets:
            quality(args.data / name, Path(scratch))
        for size in args.sizes:
            texts, path = large_base(args.data, size, set(asked)), Path(scratch, f"{size}.db")
            with CaseBase.open(path) as base:
                show(f"{size} cases", import_seconds=best_seconds(partial(base.add, texts), 1))
                fast_speed(base, path, texts, asked)
                if not args.no_fused:
                    fused_speed(base, texts, asked)
