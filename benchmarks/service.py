"""The service: single calls beside an empty route, and a long mixed load with a kill."""

import asyncio
import json
import random
import re
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import httpx
from harness import arguments, columns, large_base, server, show

from gongdan import CaseBase, Classifier
from gongdan.desk.feedback import Feedback

CLIENTS, CASES = 32, 55_903


def raw(path: str, body: dict | None = None) -> bytes:
    if body is None:
        return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode("ascii")
    content = json.dumps(body, ensure_ascii=False).encode("utf-8")
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode("ascii") + content


async def rate(port: int, requests: list[bytes], seconds: float = 3) -> float:
    """On bare sockets, since an HTTP library would be slower than the server."""
    end, waiting = time.perf_counter() + seconds, cycle(requests)

    async def client() -> int:
        (reader, writer), done = await asyncio.open_connection("127.0.0.1", port), 0
        while time.perf_counter() < end:
            writer.write(next(waiting))
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            done += 1
        writer.close()
        return done

    return sum(await asyncio.gather(*(client() for _ in range(CLIENTS)))) / seconds


def rates(served: list, texts: list[str]) -> None:
    routes = {"/health": [raw("/health")]}
    for path in ("/classify", "/search", "/ask", "/triage"):
        more = {"remember": False} if path in ("/ask", "/triage") else {}
        routes[path] = [raw(path, {"text": text, **more}) for text in texts]
    with server(*served) as (address, _):
        best = Counter()
        for path, requests in [*routes.items()] * 3:
            best[path] = max(best[path], asyncio.run(rate(httpx.URL(address).port, requests)))
    for path, found in best.items():
        show(path, calls_a_second=round(found), against_empty=found / best["/health"])


class Client:
    """Owns a hundred case ids and tickets, and remembers what the server acknowledged."""

    def __init__(self, number: int, texts: list[str], labels: list[str]) -> None:
        self.number, self.texts, self.labels = number, texts, labels
        self.rng, self.statuses = random.Random(number), Counter()
        self.cases, self.corrections = {}, {}

    def work(self, address: str, until: float) -> None:
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as http:
            while time.monotonic() < until:
                path, body, ledger, key, value = self.next_call()
                ledger.pop(key, None)  # unknown until it is acknowledged
                try:
                    status = http.post(path, json=body).status_code
                except httpx.TransportError:
                    self.statuses["cut off"] += 1
                    return
                self.statuses[f"{path} {status}"] += 1
                if status == 200:
                    ledger[key] = value

    def next_call(self) -> tuple:
        text, draw = self.rng.choice(self.texts), self.rng.random()
        key = f"c{self.number}-{self.rng.randrange(100)}"
        if draw < 0.03 and self.cases.get(key):
            return "/cases/remove", {"ids": [key]}, self.cases, key, None
        if draw < 0.15:
            return "/cases", {"id": key, "text": text}, self.cases, key, text
        if draw < 0.2:
            label, ticket = self.rng.choice(self.labels), key.replace("-", "号")
            return "/corrections", {"text": ticket, "label": label}, self.corrections, ticket, label
        return self.rng.choice(["/search", "/search", "/classify"]), {"text": text}, {}, "", ""


def soak(served: list, texts: list[str], model: Classifier, minutes: int) -> None:
    clients = [Client(n, texts, model.classes_.tolist()) for n in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool, server(*served) as (address, process):
        running = [pool.submit(client.work, address, float("inf")) for client in clients]
        for minute in range(1, minutes + 1):
            time.sleep(60)
            metrics = httpx.get(f"{address}metrics", trust_env=False).text
            figures = dict(re.findall(r"^(\w+) (\S+)$", metrics, re.MULTILINE))
            statuses = sum((Counter(dict(client.statuses)) for client in clients), Counter())
            show(
                f"minute {minute}",
                megabytes=int(float(figures["process_resident_memory_bytes"])) >> 20,
                models=figures["gongdan_model_loads"],
                **statuses,
            )
            if minute % 3 == 0:
                model.set_params(seed=minute).fit(texts, model.predict(texts)).save(served[1])
        process.kill()
    for client in running:
        client.result()
    with server(*served) as (address, _), CaseBase.open(served[3]) as base:
        clients[0].work(address, time.monotonic() + 2)
        found = {case.id: case.text for case in base}
        notes = Feedback(base.database).notes("correction")
        found |= {note.value["text"]: note.value["label"][0] for note in notes}
    expected = [pair for c in clients for pair in (c.cases | c.corrections).items()]
    lost = sum(found.get(key) != (value and value.strip()) for key, value in expected)
    show("after the kill", checked=len(expected), lost=lost)


if __name__ == "__main__":
    parser = arguments(__doc__, ["rates", "soak"])
    parser.add_argument("--minutes", type=int, default=10)
    args = parser.parse_args()
    model = Classifier().fit(*columns(args.data / "news-titles" / "train.csv", "text", "label"))
    (texts,) = columns(args.data / "news-titles" / "test.csv", "text")
    with tempfile.TemporaryDirectory() as scratch:
        served = ["--classifier", Path(scratch, "model"), "--cases", Path(scratch, "base.db")]
        model.save(served[1])
        with CaseBase.open(served[3]) as base:
            base.add(large_base(args.data, CASES, set(texts)))
        if "rates" in args.sets:
            rates(served, texts)
        if "soak" in args.sets:
            soak(served, texts, model, args.minutes)
