"""Uploaded sheets: what counts as the same ticket, withdrawing, and the files that come back."""

import datetime

import openpyxl
import pytest
from conftest import read_csv
from desks import ended, quick_jobs, result, upload  # noqa: F401
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from servers import eventually
from ticket_desks import (  # noqa: F401
    ALSO_UNSURE,
    DANGEROUS,
    SURE,
    UNSURE,
    no_checks,
    routed,
    served,
    standing,
)

from gongdan import Desk
from gongdan.desk.ticketing.ticket_cells import pack, unpack
from gongdan.errors import NotFoundError, StorageError
from gongdan.messages import Language
from gongdan.server.app import create_app
from gongdan.store.journal import acting_as
from gongdan.store.ticket_rows import TicketRows

# ruff: noqa: F811


def ids(desk, batch):
    return [row.id for _, row in desk.batches.rows(batch)]


def sheets(desk, batch, **how):
    job = desk.batches.export(batch, "out.xlsx", **how)
    book = openpyxl.load_workbook(desk.jobs.folder_of(job) / result(job)["file"])
    return {sheet.title: [*sheet.values] for sheet in book}


def test_the_same_sheet_an_overlapping_one_and_one_whose_numbers_restart(served):
    monday = [("1", SURE), ("2", UNSURE), ("3", ALSO_UNSURE)]
    assert routed(served, monday) == 1
    cursor = served.tickets.changes()["cursor"]
    assert (routed(served, monday), served.tickets.changes(cursor)["items"]) == (1, [])
    assert served.tickets.receive("2", UNSURE)["batch"] == 1

    overlapping = routed(served, [*monday[1:], ("4", SURE), ("1", "改过的内容"), ("4", SURE)])
    assert ids(served, overlapping) == ["2", "3", "4", "1~2", "4"]
    assert served.batches.get(overlapping)["known"] == 3
    restarted = routed(served, [("1", SURE), ("2", SURE), ("3", SURE), ("3", UNSURE), ("", SURE)])
    assert ids(served, restarted) == ["1~3", "2~3", "3~3", "3~3.4", "5~3"]
    assert served.tickets.get("2~3")["number"] == "2"
    grown = routed(served, [("1", SURE), ("2", SURE), ("3", SURE), ("4", UNSURE)])
    assert ids(served, grown) == ["1~3", "2~3", "3~3", "4~4"]


def test_withdrawing_takes_the_queue_entries_and_keeps_what_others_need(served):
    monday = [("1", UNSURE), ("2", ALSO_UNSURE), ("3", DANGEROUS)]
    first, second = routed(served, monday), routed(served, [("4", SURE), monday[1]])
    served.tickets.decide("3", "报装")
    cursor = served.tickets.changes()["cursor"]
    assert served.batches.withdraw(first) == 2
    gone = {t["id"]: t["status"] for t in served.tickets.changes(cursor)["items"] if t["withdrawn"]}
    assert gone == {"1": "dismissed", "3": "dismissed"}
    assert [t["id"] for t in served.tickets.queue.page(0, 9)["items"]] == ["2"]
    assert (ids(served, second), served.batches.get(second)["waiting"]) == (["4", "2"], 1)
    with pytest.raises(NotFoundError):
        served.batches.withdraw(first)
    assert ids(served, routed(served, monday)) == ["1", "2", "3"]
    assert standing(served, "3") == [("waiting", "报装")]


def test_an_upload_that_fails_while_storing_leaves_nothing(served, monkeypatch):
    def full(_):
        raise StorageError("store.disk_full", name="", cause="")

    routed(served, [("1", UNSURE)])
    with monkeypatch.context() as patch:
        patch.setattr(TicketRows, "finish", full)
        path = served.uploads.path(upload(served, ["内容"], [[ALSO_UNSURE], [SURE]]))
        assert ended(served.batches.start(path, "t.csv", {})).state == "failed"
    assert (served.tickets.totals()["tickets"], served.batches.listed()["total"]) == (1, 1)


def test_the_pages_download_keeps_every_cell_and_says_who_decided(served, tmp_path, monkeypatch):
    monkeypatch.setattr(
        served.categories.__class__, "departments", lambda _: {"停电": "抢修/班", "报装": "营销部"}
    )
    header = ["工单编号", "内容", "受理时间", "户号", "承办部门", "内容"]
    time = datetime.datetime(2025, 3, 4, 8, 30)
    texts = [SURE, UNSURE, UNSURE, ALSO_UNSURE, DANGEROUS, "电费太高"]
    rows = [(f"00{n}", text, time, 1.5 + n, True, None) for n, text in enumerate(texts)]
    with served.uploads.receiving("表.xlsx") as path:
        book = openpyxl.Workbook()
        for row in (header, *rows):
            book.active.append(row)
        book.save(path)
    batch = result(served.batches.start(path, "表.xlsx", {"text": ["内容"]}))["batch"]
    with acting_as("张三"):
        served.tickets.decide("001", "报装", "停电")
    served.tickets.dismiss("003")

    ((names, *written),) = sheets(served, batch, language=Language.CHINESE).values()
    assert [row[:6] for row in written] == rows
    assert names[4:12] == (
        *("承办部门（原表）", "内容", "分派类别", "承办部门"),
        *("第二类别", "第二承办部门", "分派状态", "由谁决定"),
    )
    assert [row[6:12] for row in written[:5]] == [
        ("停电", "抢修/班", None, None, "自动分派", "模型"),
        ("报装", "营销部", "停电", "抢修/班", "已复核", "人工：张三"),
        ("报装", "营销部", "停电", "抢修/班", "已复核", "沿用张三对相同内容的决定"),
        (None, None, None, None, "已忽略", "人工"),
        (None, None, None, None, "待复核", None),
    ]
    assert written[4][-1] == "含危险词“触电”"
    split = sheets(served, batch, language=Language.ENGLISH, split=True)
    assert {title: [row[0] for row in rows[1:]] for title, rows in split.items()} == {
        "抢修_班": ["000", "001", "002"],
        "营销部": ["001", "002"],
        "No department": ["005"],
        "Waiting": ["004"],
        "Dismissed": ["003"],
    }


@pytest.mark.parametrize("rows_without_a_job", [0, 100])
def test_a_programs_result_holds_the_decisions_and_outlasts_a_restart(
    served, tmp_path, monkeypatch, rows_without_a_job
):
    monkeypatch.setattr("gongdan.server.batch_routes._ROWS_WITHOUT_A_JOB", rows_without_a_job)
    client = TestClient(create_app(served), base_url="http://localhost")
    content = "\n".join(["内容", SURE, UNSURE, ALSO_UNSURE]).encode()
    path = "/sheets/" + client.post("/sheets?name=t.csv&format=csv", content=content).json()["id"]
    eventually(lambda: client.get(path).json()["state"] == "done")
    assert f"{SURE},停电" in client.get(f"{path}/result").text
    client.post("/corrections", json={"text": SURE, "label": "电费"})
    assert f"{SURE},电费" in client.get(f"{path}/result").text
    client.post("/corrections", json={"text": UNSURE, "label": "报装"})
    with Desk.of(served.parts) as restarted:
        client = TestClient(create_app(restarted), base_url="http://localhost")
        assert client.get(path).json()["summary"]["needs_review"] == 1
        (tmp_path / "out.csv").write_bytes(client.get(f"{path}/result").content)
        assert client.get("/sheets/%00").status_code == 404
    rows = read_csv(tmp_path / "out.csv")
    assert [row["predicted"] for row in rows[:2]] == ["电费", "报装"]
    assert [row["needs_review"] for row in rows] == ["false", "false", "true"]


CELLS = st.one_of(
    st.text(st.characters()),
    st.sampled_from(["\ud83d", "\0", None, True, {"a": [1]}, datetime.timedelta(hours=30)]),
    st.integers(),
    st.floats(allow_nan=False),
    st.datetimes(),
    st.dates(),
    st.times(),
    st.decimals(allow_nan=False),
)


@given(st.lists(CELLS))
def test_cells_come_back_as_they_were(cells):
    stored = pack(cells)
    assert b"\0" not in stored.encode("utf-8")
    assert [*map(repr, unpack(stored))] == [repr(_plain(cell)) for cell in cells]


def _plain(cell):
    return cell.replace(fold=0) if hasattr(cell, "fold") else cell


def test_withdrawing_removes_that_batchs_downloads_and_no_others(served):
    batches = [routed(served, [(f"G{n}", text)]) for n, text in enumerate((SURE, UNSURE))]
    jobs = [served.batches.export(batch, "out.xlsx") for batch in batches]
    files = [served.jobs.folder_of(job) / result(job)["file"] for job in jobs]
    served.batches.withdraw(batches[0])
    assert [file.exists() for file in files] == [False, True]


def test_erasing_a_ticket_removes_the_preview_that_quotes_it(served):
    preview = served.uploads.preview(upload(served, ["编号", "内容"], [("G1", SURE)]), ["text"])
    assert result(preview)["rows"] == [["G1", SURE]]
    routed(served, [("G1", SURE)])
    served.tickets.erase(["G1"])
    assert not served.jobs.folder_of(preview).exists()


def test_a_batch_counts_the_rows_that_its_download_has(served):
    first = routed(served, [("G1", SURE), ("G2", UNSURE), ("G3", SURE)])
    overlapping = routed(served, [("G2", UNSURE), ("G4", SURE)])
    served.tickets.erase(["G1"])
    figures = [
        [batch[name] for name in ("rows", "known", "waiting", "known_waiting")]
        for batch in map(served.batches.get, (first, overlapping))
    ]
    assert figures == [[2, 0, 1, 0], [2, 1, 0, 1]]
