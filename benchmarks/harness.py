"""What every benchmark shares: its arguments, the data files, timing and results kept on disk."""

import argparse
import compileall
import csv
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gongdan

CLASSIFY_SETS = ["support-intents", "news-titles", "long-reviews"]
SEARCH_SETS = ["disease-search", "bank-search", "fault-search"]
PAIR_SETS = ["disease-pairs", "bank-pairs", "payment-pairs"]
GONGDAN = [sys.executable, "-m", "gongdan"]
# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss >> 10)
"""


def arguments(description: str | None, sets: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder with one subfolder a data set")
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="kept results")
    parser.add_argument("--sets", nargs="+", default=sets)
    return parser


def columns(path: Path, *names: str) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [[row[name] for row in rows] for name in names]


def search_set(folder: Path) -> tuple[list[str], list[str], list[str], Callable[..., float]]:
    """The cases' ids and texts, the queries, and a function from each query's ids to MRR@10."""
    queries, relevant = columns(folder / "queries.csv", "text", "relevant")

    def mrr(found: list[list[str]]) -> float:
        ranks = (
            next((1 / rank for rank, key in enumerate(ids[:10], 1) if key in right.split()), 0)
            for ids, right in zip(found, relevant, strict=True)
        )
        return 100 * sum(ranks) / len(queries)

    ids, texts = columns(folder / "cases.csv", "id", "text")
    return ids, texts, queries, mrr


def best_seconds(job: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several runs: the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def timed(*line: object) -> dict[str, float]:
    """Run a program, and return its seconds, processor seconds and peak megabytes (Linux)."""
    done = subprocess.run([sys.executable, "-c", _MEASURE, *map(str, line)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode("utf-8")
    seconds, cpu, megabytes = done.stdout.split()
    return {"seconds": float(seconds), "cpu_seconds": float(cpu), "megabytes": int(megabytes)}


def compile_package() -> None:
    """Write gongdan's bytecode, as installing it does, so that no command is timed without."""
    compileall.compile_dir(Path(gongdan.__file__).parent, quiet=1)


def command(*words: object) -> dict[str, float]:
    """Run gongdan, and return its seconds and peak megabytes."""
    measured = timed(*GONGDAN, *words)
    return {name: measured[name] for name in ("seconds", "megabytes")}


@contextmanager
def server(*words: object) -> Iterator[tuple[str, subprocess.Popen]]:
    """`gongdan serve` on a free loopback port: its address and its process."""
    line = [*GONGDAN, "serve", "--port", "0", *map(str, words)]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().split()[2].decode("ascii"), process
        finally:
            process.terminate()


def kept(path: Path, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Run a long measurement once; delete its file to run it again."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure()), encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))


def show(title: str, **figures: object) -> None:
    cells = (f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in figures.items())
    print(f"{title}: {'  '.join(cells)}", flush=True)


def large_base(data: Path, size: int, without: set[str]) -> list[str]:
    """The distinct texts of every data set, then halves of two random texts joined."""
    found: dict[str, None] = {}
    for path in sorted(data.glob("*/*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                found.update((row[k], None) for k in ("text", "text1", "text2") if row.get(k))
    real = [text for text in found if text not in without]
    rng = random.Random(0)
    rng.shuffle(real)
    texts = dict.fromkeys(real[:size])
    while len(texts) < size:
        head, tail = rng.choice(real), rng.choice(real)
        joined = head[: len(head) // 2] + tail[len(tail) // 2 :]
        if joined not in without:
            texts[joined] = None
    return list(texts)
