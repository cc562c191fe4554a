"""A million rows, a million cases, and Ray beside the local run."""

import tempfile
from pathlib import Path

from harness import SEARCH_SETS, arguments, best_seconds, columns, command, large_base, show

from gongdan import CaseBase
from gongdan.tables.writer import write_table

SIZES = (100_000, 1_000_000)


def rows(data: Path, work: Path, scratch: Path) -> None:
    texts, model, table = large_base(data, SIZES[-1], set()), scratch / "model", scratch / "in.csv"
    command("train", data / "news-titles" / "train.csv", "-o", model)
    for size in SIZES:
        write_table(table, ["id", "text"], enumerate(texts[:size]))
        show(f"classify {size}", **command("classify", model, table, "-o", scratch / "out.csv"))


def cases(data: Path, work: Path, scratch: Path) -> None:
    queries = [q for name in SEARCH_SETS for q in columns(data / name / "queries.csv", "text")[0]]
    texts, table = large_base(data, SIZES[-1], set(queries)), scratch / "cases.csv"
    for size in SIZES:
        path = scratch / f"{size}.db"
        write_table(table, ["id", "text"], enumerate(texts[:size]))
        show(f"add {size}", **command("cases", "add", path, table), file=path.stat().st_size >> 20)
        show(f"search {size}", **command("search", path, queries[0]))
        with CaseBase.open(path) as base:
            each = best_seconds(lambda base=base: [base.search(query) for query in queries], 3)
            together = best_seconds(lambda base=base: base.search_many(queries), 3)
        ms = 1000 / len(queries)
        show(f"milliseconds a query at {size}", one_call_each=each * ms, together=together * ms)


def ray(data: Path, work: Path, scratch: Path) -> None:
    """Start-up is taken out by subtracting a run on a small folder."""
    model = work / "ray-model"
    if not model.exists():
        table = data / "support-intents" / "train.csv"
        command("train", table, "-o", model, "--method", "accurate")
    texts, sizes, rates = large_base(data, 60_000, set()), (2000, 60_000), {}
    for size in sizes:
        (scratch / str(size)).mkdir()
        for part in range(4):
            own = ([text[:40]] for text in texts[part:size:4])
            write_table(scratch / str(size) / f"{part}.parquet", ["text"], own)
    for engine in ("local", "ray"):
        words = "-o", scratch / f"{engine}.csv", "--engine", engine
        small, large = (command("classify", model, scratch / str(n), *words) for n in sizes)
        rates[engine] = (sizes[1] - sizes[0]) / (large["seconds"] - small["seconds"])
        show(engine, texts_a_second=rates[engine], seconds_for_the_small=small["seconds"])
    same = (scratch / "local.csv").read_bytes() == (scratch / "ray.csv").read_bytes()
    show("ray against local", ratio=rates["ray"] / rates["local"], same_file=same)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rows, cases, ray)}
    args = arguments(__doc__, list(parts)).parse_args()
    for name in args.sets:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](args.data, args.work, Path(folder))
