"""Whole commands, start-up and files included: seconds and peak memory (Linux and macOS)."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import arguments, large_base, show

from gongdan.tables.writer import write_table


def timed(title: str, *command: object) -> None:
    start = time.perf_counter()
    line = [sys.executable, "-m", "gongdan", *map(str, command)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, line
    show(title, seconds=time.perf_counter() - start, megabytes=usage.ru_maxrss >> 10)


if __name__ == "__main__":
    data = arguments(__doc__, []).parse_args().data
    texts = large_base(data, 100_000, set())
    with tempfile.TemporaryDirectory() as scratch:
        model, base = Path(scratch, "model"), Path(scratch, "base")
        timed("--help", "--help")
        timed("train", "train", data / "news-titles" / "train.csv", "-o", model)
        for rows, suffix in (
            (100, "xlsx"),
            (100_000, "xlsx"),
            (100_000, "csv"),
            (1_000_000, "csv"),
        ):
            table, output = Path(scratch, f"{rows}.{suffix}"), Path(scratch, f"out.{suffix}")
            write_table(table, ["id", "text"], ([n, texts[n % len(texts)]] for n in range(rows)))
            timed(f"classify {table.name}", "classify", model, table, "-o", output)
        timed("cases add 100000.csv", "cases", "add", base, Path(scratch, "100000.csv"))
        for command in ("search", "ask"):
            timed(
                f"{command} 100.xlsx",
                command,
                base,
                "--queries",
                Path(scratch, "100.xlsx"),
                "-o",
                output,
            )
