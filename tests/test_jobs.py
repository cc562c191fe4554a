"""Long jobs: they can be stopped, outlive no server, and say so after a restart."""

import os
import signal
import subprocess
import sys
import time

import pytest
from servers import eventually, serving

from gongdan import Desk, GongdanError
from gongdan.messages import Language, Message


def tick(desk, folder, report):
    """A job that never ends, and shows that it is alive."""
    report(stage=Message("desk.no_job"))
    for number in range(6000):
        (folder.parent / "ticks").write_text(str(number), encoding="ascii")
        time.sleep(0.02)


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))


def has_stopped(ticks):
    before = ticks.read_bytes()
    time.sleep(0.3)
    return ticks.read_bytes() == before


def test_a_job_is_cancelled_or_says_that_it_was_interrupted(tmp_path):
    with Desk(tmp_path) as desk:
        first, second = (desk.jobs.start("tick", tick, {}) for _ in range(2))
        ticks = desk.jobs.folder_of(first).parent / "ticks"
        eventually(ticks.exists)
        assert first.progress["stage"].say(Language.CHINESE).startswith("服务器")
        assert (first.state, second.state) == ("running", "waiting")
        desk.jobs.cancel(first)
        eventually(lambda: second.progress)
        with pytest.raises(GongdanError, match="waiting already"):
            for _ in range(9):
                desk.jobs.start("tick", tick, {})
    assert has_stopped(ticks)
    with Desk(tmp_path) as desk:
        desk.start()
        assert desk.jobs.get(first.id).state == "cancelled"
        assert "stopped before" in str(desk.jobs.get(second.id).problem)


def test_a_killed_server_leaves_no_job_running(tmp_path):
    script = "import sys, gongdan, test_jobs as t; gongdan.Desk(sys.argv[1]).jobs.start('t', t.tick, {}); input()"  # noqa: E501
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE
    ) as server:
        eventually((ticks := tmp_path / "work/jobs/ticks").exists)
        server.kill()
    started = time.monotonic()
    eventually(lambda: has_stopped(ticks))
    assert time.monotonic() - started < 30
    with Desk(tmp_path) as desk:
        desk.start()
        assert [job.state for job in desk.jobs.listed()] == ["failed"]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot deliver SIGTERM")
def test_sigterm_leaves_no_upload_behind(model, tmp_path, monkeypatch):
    (scratch := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with serving("--classifier", model, "--corrections", tmp_path / "c.db") as client:
        client.post("/sheets?name=a.csv", content=("text\n" + "家里停电\n" * 50_000).encode())
        assert list(scratch.rglob("*.csv"))
        client.process.send_signal(signal.SIGTERM)
        assert client.process.wait(60) == 0
    assert not list(scratch.iterdir())


def process_id(desk, folder, report):
    return {"id": os.getpid()}


def test_a_serving_desk_has_the_next_jobs_process_ready(tmp_path):
    def run():
        job = desk.jobs.start("id", process_id, {})
        eventually(lambda: job.finished)
        return job.result["id"], eventually(lambda: desk.jobs._spare)

    with Desk(tmp_path) as desk:
        desk.start()
        _, ready = run()
        used, lost = run()
        assert used == ready.pid or os.name == "nt"  # where a launcher stands between the two
        lost.kill()
        lost.wait()
        _, unused = run()
    assert unused.poll() is not None
