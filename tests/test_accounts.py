"""Who may do what, over HTTP."""

import re
import time
from contextlib import contextmanager

import pytest
from desks import result
from fastapi.testclient import TestClient

from gongdan import Desk
from gongdan.server.app import create_app

PASSWORD = "正确的 horse 电池"
OPEN = {"GET /health", "POST /sign-in"}
# Every route that an analyst may call. A new route must be added here, or be for admins only.
ANALYSTS = re.compile(
    r"POST /(classify|search|ask|match)(/batch)?|POST /triage|GET /(status|metrics)"
    r"|\w+ /(sheets|review|corrections|marks|questions|history|uploads|jobs)\b.*"
    r"|\w+ /(tickets|ticket-list|ticket-departments|overview|batches|audit|hotspots)\b.*"
    r"|\w+ /cases(/(browse|search|values|details|approve|remove|\{case_id\}))?"
    r"|GET /labelling|POST /(labelling/(next|label|undo)|sign-out|password)"
)


@contextmanager
def client_for(desk, **access):
    with desk, TestClient(create_app(desk, **access), base_url="http://localhost") as client:
        yield client


@pytest.fixture
def client(tmp_path):
    with client_for(Desk(tmp_path / "desk")) as opened:
        yield opened


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def sign_in(client, name, password=PASSWORD):
    return client.post("/sign-in", json={"name": name, "password": password})


def staff(client):
    """An admin's and an analyst's headers."""
    client.post("/accounts", json={"name": "主管", "password": PASSWORD, "role": "admin"})
    admin = bearer(sign_in(client, "主管").json()["token"])
    client.post("/accounts", json={"name": "Seat 1", "password": PASSWORD}, headers=admin)
    return admin, bearer(sign_in(client, " ｓｅａｔ1").json()["token"])


def refusals(client, headers, status):
    """The routes that answer with that status, and all routes."""
    paths = client.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    refused = set()
    for route in sorted(routes - {"POST /sign-out"}):
        method, path = re.sub(r"\{\w+\}", "1", route).split()
        if client.request(method, path, headers=headers).status_code == status:
            refused.add(route)
    return refused, routes - {"POST /sign-out"}


def test_every_route_refuses_whoever_lacks_the_right(client):
    assert client.get("/status").json()["caller"]["role"] == "admin"
    admin, analyst = staff(client)
    for headers in ({}, bearer("guessed")):
        refused, routes = refusals(client, headers, 401)
        assert refused == routes - OPEN
    refused, routes = refusals(client, analyst, 403)
    assert refused == {route for route in routes - OPEN if not ANALYSTS.fullmatch(route)}
    assert {"POST /accounts", "POST /tokens", "POST /cases/batch"} <= refused
    assert client.get("/accounts", headers=admin).json()["people"][0]["role"] == "analyst"


def test_the_shared_token_keeps_its_rights_and_gains_none(tmp_path):
    with client_for(Desk(tmp_path / "desk"), token="sesame") as client:
        refused, routes = refusals(client, bearer("sesame"), 403)
    allowed = {route for route in routes if ANALYSTS.fullmatch(route)} | OPEN
    assert routes - refused == allowed | {"POST /cases/batch"}


def test_sessions_and_tokens_end(client):
    admin, analyst = staff(client)
    token = bearer(client.post("/tokens", json={"name": "工单系统"}, headers=admin).json()["token"])
    client.post("/cases", json={"text": "路灯不亮"}, headers=token).raise_for_status()
    assert client.get("/history", headers=analyst).json()[0]["who"] == "工单系统"
    client.post("/tokens/revoke", json={"name": "工单系统"}, headers=admin)
    client.post("/sign-out", headers=analyst)
    assert [client.get("/status", headers=h).status_code for h in (token, analyst)] == [401, 401]

    again = bearer(sign_in(client, "Seat 1").json()["token"])
    change = {"old": PASSWORD, "new": "another word"}
    fresh = bearer(client.post("/password", json=change, headers=again).json()["token"])
    assert [client.get("/status", headers=h).status_code for h in (again, fresh)] == [401, 200]
    client.post("/accounts/remove", json={"name": "Seat 1"}, headers=admin)
    assert client.get("/status", headers=fresh).status_code == 401


def test_a_desk_cannot_lock_out_its_last_admin(client):
    first = client.post("/accounts", json={"name": "坐席", "password": PASSWORD})
    assert first.json()["code"] == "accounts.needs_an_admin"
    assert client.post("/tokens", json={"name": "系统"}).status_code == 422
    admin, _ = staff(client)
    for path, body in (("remove", {}), ("update", {"role": "analyst"})):
        refused = client.post(f"/accounts/{path}", json={"name": "主管", **body}, headers=admin)
        assert refused.json()["code"] == "accounts.needs_an_admin"


def test_guessing_is_slowed(client, monkeypatch):
    staff(client)
    for name in ("主管", "nobody"):
        assert [sign_in(client, name, "guess").status_code for _ in range(6)] == [401] * 5 + [429]
    assert [sign_in(client, name).status_code for name in ("主管", "Seat 1")] == [429, 200]
    later = time.monotonic() + 60
    monkeypatch.setattr("gongdan.desk.accounts.monotonic", lambda: later)
    assert sign_in(client, "主管").status_code == 200


def test_servers_share_accounts_and_keep_no_secret(model, location):
    parts = {"classifier": model, "corrections": location}
    with client_for(Desk(**parts)) as one:
        admin, _ = staff(one)
        with client_for(desk := Desk(**parts), host="0.0.0.0") as other:
            fresh = bearer(sign_in(one, "主管").json()["token"])
            statuses = [other.get("/status", headers=h).status_code for h in (admin, fresh, {})]
            assert statuses == [200, 200, 401]
            with desk.database.reading() as reader:
                tables = ("desk_accounts", "desk_tokens")
                rows = [
                    reader.connection.exec_driver_sql(f"SELECT * FROM {t}").all() for t in tables
                ]
    stored = str([[tuple(row) for row in table] for table in rows])
    assert "$argon2" in stored
    assert "horse" not in stored and fresh["authorization"][7:] not in stored


def test_a_command_resets_a_lost_password(client, run, monkeypatch):
    admin, _ = staff(client)
    monkeypatch.setattr("gongdan.cli.accounts.prompt", lambda *_, **__: "found again")
    assert run("accounts", "reset", "desk", "主管").code == 0
    assert [sign_in(client, "主管", p).status_code for p in (PASSWORD, "found again")] == [401, 200]
    assert client.get("/status", headers=admin).status_code == 401
    assert len(run("accounts", "list", "desk", "--json").json) == 2
    run("accounts", "reset", "desk", "无此人").refused("no account")
    run("accounts", "add", "typo", "主管").refused("typo")


@pytest.mark.parametrize(
    ("accepted", "word"),
    [("zh-CN,zh;q=0.9,en;q=0.8", "缺少"), ("fr, en;q=0.8, zh;q=0.3", "required"), ("", "required")],
)
def test_errors_are_in_the_callers_language(client, accepted, word):
    refused = client.post("/search", json={}, headers={"accept-language": accepted}).json()
    assert (word in refused["detail"], refused["code"]) == (True, "server.malformed")


def test_only_an_admin_gets_a_backup_whoever_made_it(tmp_path):
    with Desk(tmp_path / "desk") as desk:
        result(nameless := desk.upkeep.back_up())
        client = TestClient(create_app(desk, token="sesame"), base_url="http://localhost")
        assert client.get(f"/jobs/{nameless.id}/file", headers=bearer("sesame")).status_code == 404

        for name in ("主管", "副主管"):
            desk.accounts.add(name, PASSWORD)
        headers = bearer(sign_in(client, "副主管").json()["token"])
        result(job := desk.jobs.get(client.post("/upkeep/backup", headers=headers).json()["id"]))
        assert client.get(f"/jobs/{job.id}/file", headers=headers).status_code == 200
        desk.accounts.update("副主管", role="analyst")
        assert client.get(f"/jobs/{job.id}/file", headers=headers).status_code == 404


def test_a_program_and_a_person_cannot_share_a_name(client):
    admin, _ = staff(client)
    client.post("/tokens", json={"name": "工单系统"}, headers=admin).raise_for_status()
    person = {"name": "工单系统", "password": PASSWORD}
    for path, body in (("/tokens", {"name": "seat 1"}), ("/accounts", person)):
        assert client.post(path, json=body, headers=admin).json()["code"] == "accounts.name_taken"
