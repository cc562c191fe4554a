"""The desk's lists with ten thousand and a million tickets, and a sheet beside `gongdan classify`.

Filling the large desk takes a minute or two, so it is kept in --work. Linux only.
"""

import csv
import shutil
import time
from pathlib import Path

import httpx
from harness import arguments, best_seconds, columns, command, large_base, server, show

from gongdan import Classifier, Desk
from gongdan.desk.ticketing.sheet_routing import route_sheet
from gongdan.tables.writer import write_table

HEADER = ["工单编号", "受理时间", "来电号码", "区县", "内容"]
SHEET = 100_000


def sheet_rows(texts: list[str], first: int, count: int) -> list[list[str]]:
    """Distinct texts, each with a number, a time, a caller and a district."""
    return [
        [
            f"GD{n:09}",
            time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1_700_000_000 + 30 * n)),
            f"P{n * 7919 % 100_000:05}",
            f"第{n % 12}区",
            texts[n % len(texts)] + (str(n // len(texts)) if n >= len(texts) else ""),
        ]
        for n in range(first, first + count)
    ]


def fill(model: Path, records: str, texts: list[str], size: int, work: Path) -> None:
    """Ten batches, and fifty decisions for each."""
    with Desk(classifier=model, corrections=records) as desk:
        for first in range(desk.tickets.totals()["tickets"], size, size // 10):
            (folder := work / f"upload-{first}").mkdir(exist_ok=True)
            with (path := folder / "t.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([HEADER, *sheet_rows(texts, first, size // 10)])
            route_sheet(desk, folder, lambda **_: None, str(path), "t.csv", columns={})
            for _ in range(50):
                ticket = desk.tickets.queue.take("fill")["ticket"]
                desk.tickets.decide(ticket["id"], ticket["label"] or desk.categories.names()[0])


def list_times(client: httpx.Client, size: int) -> dict[str, float]:
    category, id = client.get("/status").json()["categories"][3], f"GD{size // 2:09}"
    cursor = client.get(f"/tickets/{id}").json()["revision"]
    narrow = {"batch": 5, "category": category}
    calls = {
        "status": ("/status", None),
        "overview": ("/overview", None),
        "review": ("/review", None),
        "next": ("/review/next", {"holder": "a"}),
        "next_filtered": ("/review/next", {"holder": "a", **narrow}),
        "list": ("/ticket-list", {}),
        "list_filtered": ("/ticket-list", narrow),
        "list_decided": ("/ticket-list", {"status": "decided"}),
        "search": ("/ticket-list", {"words": "没有这样的词"}),
        "search_number": ("/ticket-list", {"words": id}),
        "batches": ("/batches", None),
        "feed": (f"/tickets?after={cursor}", None),
        "ticket": (f"/tickets/{id}", None),
        "resend": ("/tickets", {"id": "again", "text": "家里停电"}),
        "history": ("/history", None),
    }

    def seconds(path: str, body: dict | None) -> float:
        method = "GET" if body is None else "POST"
        return best_seconds(lambda: client.request(method, path, json=body).raise_for_status(), 9)

    return {name: 1000 * seconds(*call) for name, call in calls.items()}


def sheet_seconds(client: httpx.Client, path: Path) -> dict[str, float]:
    start, query = time.perf_counter(), {"name": path.name, "format": path.suffix[1:]}
    address = (
        "/sheets/" + client.post("/sheets", params=query, content=path.read_bytes()).json()["id"]
    )
    while (sheet := client.get(address).json())["state"] != "done":
        assert sheet["state"] != "failed", sheet["problem"]
        time.sleep(0.05)
    stored = time.perf_counter() - start
    client.get(f"{address}/result").raise_for_status()
    whole = time.perf_counter() - start
    client.post(f"/batches/{sheet['batch']}/withdraw").raise_for_status()
    return {"stored": stored, "downloaded": whole}


def main() -> None:
    parser = arguments(__doc__, ["news-titles"])
    parser.add_argument("--databases", nargs=2, help="two empty PostgreSQL databases' URLs")
    parser.add_argument("--only", choices=["fill", "lists", "sheet"])
    given = parser.parse_args()
    (work := given.work / "desk").mkdir(parents=True, exist_ok=True)
    if not (model := work / "model").exists():
        train = columns(given.data / given.sets[0] / "train.csv", "text", "label")
        Classifier().fit(*train).save(model)
    texts = large_base(given.data, SHEET, set())
    sizes = (10_000, 1_000_000)
    places = given.databases or [str(work / f"{size}.db") for size in sizes]
    for size, records in zip(sizes, places, strict=True):
        fill(model, records, texts, size, work)
        if given.only in (None, "lists"):
            with (
                server("--classifier", model, "--corrections", records) as (address, _),
                httpx.Client(base_url=address, timeout=600, trust_env=False) as client,
            ):
                show(f"milliseconds with {size:,} tickets", **list_times(client, size))
    for suffix in (".csv", ".xlsx") if given.only in (None, "sheet") else ():
        first = time.time_ns() // 10**9 % 1000 * SHEET + sizes[1]  # numbers that no run has used
        write_table(path := work / f"sheet{suffix}", HEADER, sheet_rows(texts, first, SHEET))
        alone = command("classify", model, path, "-o", work / f"out{suffix}")["seconds"]
        records = (
            given.databases[1] if given.databases else shutil.copy(places[1], work / "copy.db")
        )
        with (
            server("--classifier", model, "--corrections", records) as (address, _),
            httpx.Client(base_url=address, timeout=600, trust_env=False) as client,
        ):
            # As on a desk in use: after its first job, it has the next one's process ready.
            write_table(small := work / "small.csv", HEADER, sheet_rows(texts, 0, 10))
            sheet_seconds(client, small)
            time.sleep(3)
            taken = sheet_seconds(client, path)
        show(
            f"{SHEET:,} rows of {suffix}",
            classify=alone,
            **taken,
            ratio=taken["downloaded"] / alone,
        )


if __name__ == "__main__":
    main()
