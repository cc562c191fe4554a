"""A desk with a folder, and ways to give it a history and wait for its jobs."""

import pytest
from conftest import tickets, write_csv
from servers import eventually

from gongdan import Desk
from gongdan.classify.corrections import History
from gongdan.desk import jobs
from gongdan.store.journal import acting_as


@pytest.fixture
def quick_jobs(monkeypatch):
    """Jobs run on their queue's thread, which spares each the start of a process."""

    def follow(self, job, function):
        order = jobs.from_json(jobs.to_json(job.order))
        with Desk.of(self._parts) as desk, acting_as(job.who):
            result = function(desk, self.folder_of(job), lambda **news: None, **order)
        job.result = jobs.from_json(jobs.to_json(result))

    monkeypatch.setattr(jobs.Jobs, "_follow", follow)


@pytest.fixture
def desk(tmp_path, location, quick_jobs):
    """A new desk, on each kind of database."""
    with Desk(tmp_path / "工作台", database=location if "://" in location else None) as opened:
        yield opened


def ended(job):
    eventually(lambda: job.finished)
    return job


def result(job):
    assert ended(job).state == "done", job.problem
    return job.result


def keep(desk, texts, labels, name="历史.xlsx"):
    history = History(texts, [(label,) for label in labels], None, ["内容"], ["类别"])
    return desk.models.history.keep(history, name)["number"]


def trained(desk, count=150, **options):
    keep(desk, *tickets(count))
    return result(desk.models.train(**options))["number"]


def upload(desk, header, rows):
    with desk.uploads.receiving("表.csv") as path:
        write_csv(path, header, rows)
    return path.parent.name


def predicted(desk, text):
    return desk.classifier.classify([text]).predicted[0]
