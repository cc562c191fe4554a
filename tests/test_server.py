import asyncio
import io
import shutil
import socket
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from conftest import read_csv, tickets, write_csv
from fastapi.testclient import TestClient
from servers import CASES, eventually, serving

from gongdan import CaseBase, Classifier
from gongdan.desk.desk import Desk
from gongdan.desk.feedback import Feedback
from gongdan.server import limits
from gongdan.server.app import create_app


@contextmanager
def client_for(classifier=None, cases=None, **access):
    with (
        Desk(classifier=classifier, cases=cases) as desk,
        TestClient(create_app(desk, **access), base_url="http://localhost:8000") as client,
    ):
        desk.start()
        client.desk = desk
        yield client


def filled(location):
    with CaseBase.open(location) as base:
        base.add(CASES)
    return str(location)


@pytest.fixture
def client(model, tmp_path):
    with client_for(model, filled(tmp_path / "b.db")) as opened:
        yield opened


def post(client, path, **body):
    response = client.post(path, json=body)
    assert response.is_success, response.text
    return response.json()


def test_answers_are_those_of_the_library_singly_and_in_batches(client, fast):
    texts = ["家里停电怎么办", "有人触电", "电费太高了吧"]
    for path in ("/classify", "/search", "/ask"):
        singly = [post(client, path, text=text) for text in texts]
        assert post(client, f"{path}/batch", texts=texts * 7) == singly * 7
    for found, decision in zip(
        post(client, "/classify/batch", texts=[*texts, ""]),
        fast.classify([*texts, ""]),
        strict=True,
    ):
        assert list(found.values()) == list(vars(decision).values())
    hits = post(client, "/search", text="停电", where={"区县": "西区"})["hits"]
    assert [(hit["id"], hit["phrases"]) for hit in hits] == [("A/2", ["停电"])]
    triage = post(client, "/triage", text=texts[0])
    assert (triage["category"]["predicted"], triage["similar"][0]["id"]) == ("停电", "A/1")
    assert triage["reply"]["answer"] == "先查空气开关"
    pairs = [{"text1": "电机能启动", "text2": other} for other in ("电机能启动？", "电机不能启动")]
    assert [m["duplicate"] for m in post(client, "/match/batch", pairs=pairs)] == [True, False]
    assert 'route="/classify",status="200"} 3.0' in client.get("/metrics").text


def test_calls_that_arrive_together_each_get_their_own_answer(client):
    texts = ["家里停电怎么办", "有人触电", "电费太高了吧", "", "申请新装电表"] * 4

    async def together():
        transport = httpx.ASGITransport(client.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
            return await asyncio.gather(*(http.post("/classify", json={"text": t}) for t in texts))

    answers = [response.json() for response in asyncio.run(together())]
    assert answers == post(client, "/classify/batch", texts=texts)


def test_only_a_classifier_or_only_a_base(model, run, tmp_path):
    with client_for(shutil.copytree(model, tmp_path / "m")) as client:
        assert post(client, "/triage", text="家里停电")["similar"] is None
        assert "no case base" in client.post("/search", json={"text": "停电"}).json()["detail"]
        assert (client.get("/review").json()["total"], client.get("/history").json()) == (0, [])
        post(client, "/corrections", text="发票开错", label="电费")
    write_csv(tmp_path / "t.csv", ["text", "label"], zip(*tickets(99), strict=True))
    assert run("train", "t.csv", "-o", "m", "--json").json["corrections"] == 1
    with client_for(cases=filled(tmp_path / "b.db")) as client:
        assert post(client, "/triage", text="家里停电")["category"] is None
        assert client.post("/classify", json={"text": "停电"}).status_code == 404
    run("serve").refused("nothing to serve")
    run("serve", "--cases", "typo.db").refused("no case base")


def test_two_servers_share_cases_corrections_and_undo(model, location):
    with client_for(model, filled(location)) as one, client_for(model, location) as other:
        (new,) = post(one, "/cases", text="电表箱冒烟", fields={"区县": "北区"})["ids"]
        assert post(other, "/search", text="冒烟")["hits"][0]["id"] == new
        assert one.put("/cases/A/1", json={"text": "改过了"}).json()["updated"] == 1
        assert one.put("/cases/absent", json={"text": "改过了"}).status_code == 404
        assert [case["id"] for case in other.get("/cases?limit=2").json()["cases"]] == ["A/1", new]
        removal = other.delete("/cases/A/2").json()["change"]
        assert one.get("/cases/A/2").status_code == 404
        post(one, f"/history/{removal}/undo")
        assert other.get("/cases/A/2").json()["answer"] == "检查楼道总闸"

        post(one, "/triage", text="床前明月光\0")
        assert eventually(lambda: other.get("/review").json()["items"])[0]["needs_review"]
        decided = post(other, "/corrections", text="床前明月光", label="报装")["change"]
        assert [one.get("/status").json()[name] for name in ("review", "corrections")] == [0, 1]
        assert "床前明月光,报装" in one.get("/corrections/export?format=csv").content.decode()
        post(one, f"/history/{decided}/undo")
        assert [one.get("/status").json()[name] for name in ("review", "corrections")] == [1, 0]


def test_an_unanswered_question_waits_until_it_is_answered(client):
    post(client, "/ask", text="怎么开发票", remember=False)
    post(client, "/ask/batch", texts=["你好", "如何过户", "如何过户？", "电费太高"])
    waiting = eventually(lambda: client.get("/questions").json()["items"])
    assert [question["text"][:4] for question in waiting] == ["如何过户"]
    post(client, "/cases", text="如何过户", answer="带房产证")
    assert client.get("/questions").json()["total"] == 0
    assert post(client, "/ask", text="请问如何过户")["answer"] == "带房产证"


def routed(client, content, query):
    job = client.post(f"/sheets?{query}", content=content).json()
    path = f"/sheets/{job['id']}"
    eventually(lambda: client.get(path).json()["state"] in ("done", "failed"))
    return client.get(path).json(), client.get(f"{path}/result")


def test_an_uploaded_sheet(client, model, run, tmp_path):
    rows = ["家里停电，请处理"] * 3 + ["电费太高", "=有人触电", ""]
    sheet = "\r\n".join(["甲;乙", *(f"{n};{text}" for n, text in enumerate(rows))]).encode("gbk")
    job, result = routed(client, sheet, "name=../今日%0A.csv&format=csv&text=乙")
    (tmp_path / "in.csv").write_bytes(sheet)
    run("classify", model, "in.csv", "--text", "乙", "-o", "out.csv")
    assert result.content == (tmp_path / "out.csv").read_bytes()
    assert (job["rows"], job["total"], job["summary"]["repeats"][0]["size"]) == (6, 6, 3)
    assert (
        job["summary"]["categories"][0]["category"]
        == read_csv(tmp_path / "out.csv")[0]["predicted"]
    )
    assert "=有人触电" in [ticket["text"] for ticket in client.get("/review").json()["items"]]

    job, result = routed(client, b"not a workbook", "name=x.xlsx")
    assert (job["problem"][:9], result.status_code) == ("x.xlsx is", 409)


def test_limits_and_malformed_requests(client, monkeypatch):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * (2 << 20))
    monkeypatch.setattr("gongdan.desk.uploads.MAX_UNPACKED_BYTES", 1 << 20)
    huge = b" " * (limits.BODY_BYTES + 1)
    for path, body, status, cause in [
        ("/classify", huge, 413, "16 MB"),
        ("/classify", iter([huge]), 413, "16 MB"),
        ("/sheets?name=a.xlsx", packed.getvalue(), 413, "unpacked"),
        ("/sheets?name=a.exe", b"", 422, ".xlsx"),
        ("/classify", b"{", 422, "JSON"),
        ("/classify", b"[" * 100_000, 400, "parsing"),
        ("/classify", b'{"txet": "a"}', 422, "body.text"),
        ("/classify", b'{"text": "\\ud83d"}', 422, "unicode"),
        ("/classify", b'{"text": "%s"}' % (b"a" * 100_001), 422, "100000"),
        ("/classify/batch", b'{"texts": [%s""]}' % (b'"",' * limits.BATCH), 422, "10000"),
        ("/search", b'{"text": " "}', 422, "empty"),
        ("/search", b'{"text": "a", "k": NaN}', 422, "body.k"),
        ("/search", b'{"text": "a", "where": {"x": "1"}}', 422, "区县"),
        ("/cases", b'{"text": "a", "fields": {"id": "B1"}}', 422, "no field"),
        ("/corrections", b'{"text": "a", "label": "b"}', 422, "no category"),
        ("/marks", b'{"query": "a", "case_id": "\\u0000", "right": true}', 404, "No case"),
        (f"/history/{10**30}/undo", b"", 404, "no change"),
    ]:
        response = client.post(path, content=body, headers={"content-type": "application/json"})
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), cause


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://localhost:8000", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "rebound.example:8000", "origin": "http://rebound.example:8000"}, 403),
        ({"host": "localhost.example"}, 403),
        ({"host": "["}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_another_website_can_neither_read_nor_change(client, headers, status):
    for response in (
        client.get("/cases", headers=headers),
        client.delete("/cases/B1", headers=headers),
    ):
        assert response.status_code == status
        assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
    assert client.get("/cases/B1").status_code == (404 if status == 200 else 200)


def test_any_other_address_needs_the_token(model, run):
    run("serve", "--classifier", model, "--host", "0.0.0.0").refused("GONGDAN_TOKEN")
    with client_for(
        model, host="0.0.0.0", token="open-sesame", allowed_hosts=["desk.lan"]
    ) as client:
        paths = set(client.get("/openapi.json").json()["paths"]) - {"/health", "/sign-in"}
        wrong = {"authorization": "Bearer open"}
        assert {client.post(path, headers=wrong).status_code for path in paths} == {401}
        assert client.get("/static/../status").status_code in (401, 404)
        assert client.get("/").status_code == client.get("/static/main.js").status_code == 200
        right = {"authorization": "Bearer open-sesame"}
        for host, status in (("192.0.2.7:80", 200), ("DESK.lan", 200), ("other.example", 403)):
            assert client.get("/status", headers=right | {"host": host}).status_code == status


def test_a_port_in_use_is_named(model, run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run("serve", "--classifier", model, "--port", taken.getsockname()[1]).refused("--port")


def test_a_fault_is_logged_without_the_ticket(client, monkeypatch, caplog):
    monkeypatch.setattr(CaseBase, "search_many", lambda _, texts, *__, **___: {}[texts[0]])
    assert client.post("/search", json={"text": "张三家停电"}).status_code == 500
    assert "KeyError" in caplog.text and "张三" not in caplog.text


def test_slow_calls_do_not_block_quick_ones(client, monkeypatch):
    release, entered, search_many = threading.Event(), threading.Event(), CaseBase.search_many

    def stalled(base, texts, *given, **named):
        if len(texts) > 1:
            entered.set()
            assert release.wait(60)
        return search_many(base, texts, *given, **named)

    monkeypatch.setattr(CaseBase, "search_many", stalled)
    with ThreadPoolExecutor(50) as pool:
        slow = [pool.submit(post, client, "/search/batch", texts=["停电"] * 20) for _ in range(50)]
        entered.wait()
        assert post(client, "/triage", text="家里停电")["similar"]
        assert post(client, "/cases", text="新案例")["added"]
        assert not any(call.done() for call in slow)
        release.set()


def test_a_retrained_model_is_taken_up_without_dropping_a_request(model, tmp_path):
    folder, (texts, labels) = shutil.copytree(model, tmp_path / "m"), tickets(200)
    retrained = Classifier().fit(texts, [f"新{label}" for label in labels])
    with client_for(folder) as client:
        (folder / "gongdan.json").write_bytes(b"{")
        client.desk.served_classifier.refresh()
        assert post(client, "/classify", text="家里停电")["predicted"] == "停电"
        shutil.rmtree(folder)
        saving = threading.Thread(target=retrained.save, args=[folder])
        saving.start()
        eventually(lambda: post(client, "/classify", text="家里停电")["predicted"] == "新停电")
        saving.join()


def test_what_was_acknowledged_survives_a_kill(model, location, tmp_path):
    with (
        (tmp_path / "log").open("wb") as log,
        serving("--classifier", model, "--cases", filled(location), log=log) as client,
    ):
        for number in range(20):
            post(client, "/cases", id=str(number), text=f"secret {number}")
            post(client, "/corrections", text=f"secret {number}", label="停电")
        assert client.get("/cases/secret").status_code == 404
        client.process.kill()
    with CaseBase.open(location) as base:
        assert (len(base), Feedback(base.database).counts()["correction"]) == (23, 20)
    assert b"secret" not in (tmp_path / "log").read_bytes()


@pytest.mark.fuzz
def test_schemathesis_finds_no_server_error(model, tmp_path):
    import subprocess
    import sys

    parts = "--classifier", model, "--cases", filled(tmp_path / "b.db")
    with serving(tmp_path / "desk", *parts) as client:
        # Or the first account that it makes would lock it out of every other route.
        admin = {"name": "主管", "password": "long enough"}
        post(client, "/accounts", **admin, role="admin")
        token = post(client, "/sign-in", **admin)["token"]
        checks = "not_a_server_error,response_schema_conformance,status_code_conformance"
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{client.base_url}openapi.json",
        ]
        command += ["--checks", checks, "--seed", "0", "--max-examples", "10"]
        command += ["-H", f"Authorization: Bearer {token}"]
        # Fitting and training may name an encoder to download.
        command += ["--exclude-path-regex", "^/(sign-out|upkeep/cases/fit|models/train)$"]
        command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0 and b"generated" in done.stdout, done.stdout.decode()[-4000:]
