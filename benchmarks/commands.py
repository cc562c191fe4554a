"""Every job through the command line, Python and HTTP, on small and large workbooks."""

import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx
from harness import arguments, best_seconds, columns, command, large_base, server, show

from gongdan import CaseBase, Classifier, Matcher, find_repeats
from gongdan.server.limits import BATCH
from gongdan.tables.writer import write_table


def tickets(data: Path, count: int) -> list[tuple[str, str]]:
    """Halves of two texts of one class, joined."""
    rng, by_label = random.Random(0), defaultdict(list)
    texts, labels = columns(data / "support-intents" / "train.csv", "text", "label")
    for text, label in zip(texts, labels, strict=True):
        by_label[label].append(text)
    chosen = ((*rng.choices(by_label[label], k=2), label) for label in rng.choices(labels, k=count))
    return [(a[: len(a) // 2] + b[len(b) // 2 :], label) for a, b, label in chosen]


def pairs(data: Path, count: int) -> list[tuple[str, str, str]]:
    """Real pairs. Each time round, both texts get another ending."""
    real = [
        *zip(*columns(data / "payment-pairs/train.csv", "text1", "text2", "label"), strict=True)
    ]
    rounds = ((a + "呢" * n, b + "呢" * n, same) for n in range(9) for a, b, same in real)
    return [next(rounds) for _ in range(count)]


def command_line(size: int, folder: Path) -> None:
    model, matcher, base, out = (folder / name for name in ("model", "matcher", "base", "o.xlsx"))
    labelled, paired, cases = (folder / f"{name}.xlsx" for name in ("tickets", "pairs", "cases"))
    for title, *words in (
        ("train", labelled, "-o", model),
        ("classify", model, labelled, "-o", out),
        ("evaluate", model, labelled, "--report", folder / "report.html"),
        ("audit", labelled, "-o", out),
        ("compare", labelled, "--methods", "fast", "-o", folder / "compared.html"),
        ("train-matcher", paired, "-o", matcher),
        ("match", matcher, paired, "-o", out),
        ("cases add", base, cases),
        ("cases export", base, "-o", out),
        ("search", base, "--queries", labelled, "-k", 3, "-o", out),
        ("ask", base, "--queries", labelled, "-o", out),
        ("cases remove", base, 1),
        ("history", base),
        ("undo", base, 2),
        ("cases fit", base, "--pairs", paired),
        ("dedupe", cases, "-o", out),
    ):
        show(f"{size} CLI {title}", **command(*title.split(), *words))


def python(size: int, folder: Path, labelled: list, paired: list, stored: list[str]) -> None:
    (texts, labels), sides = zip(*labelled, strict=True), [row[:2] for row in paired]
    classifier, matcher, base = Classifier(), Matcher(), CaseBase.open(folder / "python.db")
    for title, job in (
        ("train", lambda: classifier.fit(texts, labels)),
        ("classify", lambda: classifier.classify(texts).reasons),
        ("evaluate", lambda: classifier.evaluate(texts, labels)),
        ("train-matcher", lambda: matcher.fit(sides, [row[2] for row in paired])),
        ("match", lambda: matcher.predict_proba(sides)),
        ("cases add", lambda: base.add(stored)),
        ("search", lambda: base.search_many(texts, 3)),
        ("ask", lambda: base.ask_many(texts)),
        ("dedupe", lambda: find_repeats(stored)),
    ):
        show(f"{size} Python {title}", seconds=best_seconds(job, 1))


def http(size: int, folder: Path, texts: list[str], paired: list, stored: list[str]) -> None:
    with CaseBase.open(folder / "http.db") as base:
        base.add("停电")
    served = "--classifier", folder / "model", "--matcher", folder / "matcher"
    with (
        server(*served, "--cases", folder / "http.db") as (address, _),
        httpx.Client(base_url=address, timeout=None, trust_env=False) as client,
    ):
        client.get("/health")
        for route, name, items, more in (
            ("classify", "texts", texts, {}),
            ("match", "pairs", [{"text1": a, "text2": b} for a, b, _ in paired], {}),
            ("cases", "cases", [{"text": text} for text in stored], {}),
            ("search", "texts", texts, {"k": 3}),
            ("ask", "texts", texts, {"remember": False}),
        ):
            start = time.perf_counter()
            for at in range(0, size, BATCH):
                body = {name: items[at : at + BATCH], **more}
                client.post(f"/{route}/batch", json=body).raise_for_status()
            show(f"{size} HTTP {route}", seconds=time.perf_counter() - start)
        start, sheet = time.perf_counter(), (folder / "tickets.xlsx").read_bytes()
        job = client.post("/sheets?name=t.xlsx", content=sheet).json()
        while job["state"] in ("waiting", "running"):
            time.sleep(0.05)
            job = client.get(f"/sheets/{job['id']}").json()
        client.get(f"/sheets/{job['id']}/result").raise_for_status()
        show(f"{size} HTTP sheet", seconds=time.perf_counter() - start)


if __name__ == "__main__":
    args = arguments(__doc__, ["100", "10000", "100000"]).parse_args()
    show("--help", **command("--help"))
    for size in map(int, args.sets):
        labelled, paired = tickets(args.data, size), pairs(args.data, size)
        stored = large_base(args.data, size, set())
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_table(folder / "tickets.xlsx", ["text", "label"], labelled)
            write_table(folder / "pairs.xlsx", ["text1", "text2", "label"], paired)
            write_table(folder / "cases.xlsx", ["id", "text"], enumerate(stored))
            command_line(size, folder)
            if size < 1000:  # once before timing, so that imports are not counted
                python(0, folder / "warm-up", labelled, paired, stored)
            python(size, folder, labelled, paired, stored)
            http(size, folder, [text for text, _ in labelled], paired, stored)
