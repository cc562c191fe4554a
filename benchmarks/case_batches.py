"""Adding many cases over HTTP, in batches, beside one call in Python. Both end with a search."""

import tempfile
import time
from pathlib import Path

import httpx
from harness import arguments, best_seconds, large_base, server, show

from gongdan import CaseBase
from gongdan.server.limits import BATCH


def in_python(path: Path, texts: list[str]) -> float:
    with CaseBase.open(path) as base:
        base.add("停电")
        base.search("停电")
        return best_seconds(lambda: (base.add(texts), base.search("停电")), 1)


def over_http(path: Path, texts: list[str]) -> float:
    with CaseBase.open(path) as base:
        base.add("停电")
    with (
        server("--cases", path) as (address, _),
        httpx.Client(base_url=address, timeout=None, trust_env=False) as client,
    ):
        client.post("/search", json={"text": "停电"}).raise_for_status()
        start = time.perf_counter()
        for at in range(0, len(texts), BATCH):
            cases = [{"text": text} for text in texts[at : at + BATCH]]
            client.post("/cases/batch", json={"cases": cases}).raise_for_status()
        client.post("/search", json={"text": "停电"}).raise_for_status()
        return time.perf_counter() - start


if __name__ == "__main__":
    args = arguments(__doc__, ["100000"]).parse_args()
    for size in map(int, args.sets):
        stored = large_base(args.data, size, set())
        with tempfile.TemporaryDirectory() as scratch:
            python = in_python(Path(scratch, "python.db"), stored)
            http = over_http(Path(scratch, "http.db"), stored)
        show(f"{size} cases, seconds", python=python, http=http, ratio=http / python)
