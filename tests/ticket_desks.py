"""A desk that serves the tests' classifier, and tickets that it is sure or unsure of."""

import shutil

import pytest
from desks import result, upload

from gongdan import Desk

SURE, UNSURE, ALSO_UNSURE = "家里停电，请处理", "床前明月光", "疑是地上霜"
DANGEROUS = "家里停电有人触电"


@pytest.fixture
def served(model, location, quick_jobs, tmp_path):
    """As `gongdan serve --classifier` has it, on each kind of database."""
    with Desk(classifier=shutil.copytree(model, tmp_path / "m"), corrections=location) as desk:
        yield desk


@pytest.fixture
def no_checks(monkeypatch):
    monkeypatch.setattr("gongdan.desk.ticketing.spot_checks.MOST_PENDING", 0)


def routed(desk, rows, header=("工单编号", "内容"), **columns):
    """Uploads a sheet, and gives its batch's number."""
    path = desk.uploads.path(upload(desk, header, rows))
    return result(desk.batches.start(path, "今日.csv", columns))["batch"]


def standing(desk, *ids):
    return [(ticket["status"], ticket["label"]) for ticket in map(desk.tickets.get, ids)]


def undo(desk, change):
    from gongdan.cases.case_store import CaseStore

    return CaseStore(desk.database).undo(change)
