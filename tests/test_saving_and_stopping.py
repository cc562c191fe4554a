"""Held files, full disks, kills, signals and locks."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from gongdan import GongdanError, files
from gongdan.bundle import Bundle, check_replaceable
from gongdan.store import backends
from gongdan.store.case import Case
from gongdan.store.database import Database
from gongdan.tables.writer import write_table

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")


def save(folder, edition):
    content = {"classifier.json": str(edition).encode(), "weights": bytes([edition]) * 1000}
    Bundle("classifier", content).save(folder)


def edition(folder):
    return Bundle.load(folder, "classifier").json("classifier")


@contextmanager
def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            yield child
        finally:
            child.kill()


@pytest.fixture
def hold(monkeypatch):
    """Makes renames fail as under a virus scanner, while `held(source, target)` is true."""

    def hold(held):
        def rename(source, target, real=os.replace):
            if held(Path(source), Path(target)):
                raise PermissionError(errno.EACCES, "Access is denied")
            real(source, target)

        monkeypatch.setattr(files, "RETRY_SECONDS", 0.5)
        monkeypatch.setattr(os, "rename", rename)
        monkeypatch.setattr(os, "replace", rename)

    return hold


@pytest.mark.parametrize("failing", [{0}, {1}, {0, 1, 2}, {1, 2}, {2}])
def test_a_moments_hold_is_waited_out(tmp_path, hold, failing):
    save(tmp_path / "m", 1)
    calls = iter(range(100))
    hold(lambda *_: next(calls) in failing)
    save(tmp_path / "m", 2)
    calls = iter(range(100))
    write_table(tmp_path / "t.csv", ["a"], [[1]])
    assert edition(tmp_path / "m") == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "t.csv"]


def test_a_lasting_hold_keeps_both_old_and_new(tmp_path, hold):
    save(tmp_path / "m", 1)
    write_table(tmp_path / "t.csv", ["old"], [])
    hold(lambda source, _: source.suffix == ".tmp")
    with pytest.raises(GongdanError, match=r"kept as .*m \(2\)"):
        save(tmp_path / "m", 2)
    with pytest.raises(GongdanError, match=r"kept as .*t \(2\)\.csv"):
        write_table(tmp_path / "t.csv", ["new"], [])
    assert (edition(tmp_path / "m"), edition(tmp_path / "m (2)")) == (1, 2)
    texts = [(tmp_path / name).read_text("utf-8-sig") for name in ("t.csv", "t (2).csv")]
    assert texts == ["old\n", "new\n"]


def test_everything_is_flushed_before_the_first_rename(tmp_path, hold, monkeypatch):
    flushed, at_rename = set(), set()
    monkeypatch.setattr(os, "fsync", lambda handle: flushed.add(os.fstat(handle).st_ino))
    hold(lambda *_: at_rename.update(() if at_rename else flushed))
    save(tmp_path / "m", 1)
    assert {file.stat().st_ino for file in (tmp_path / "m").iterdir()} <= at_rename


def test_a_kill_between_the_renames_loses_no_model(tmp_path):
    save(model := tmp_path / "m", 1)
    code = """if True:
        import os, sys
        from gongdan.bundle import Bundle
        os.rename = lambda *paths, real=os.rename: (real(*paths), os._exit(9))
        Bundle("classifier", {"classifier.json": b"2"}).save(sys.argv[1])
    """
    with python(code, model) as child:
        assert child.wait() == 9
    assert not model.exists() and edition(model) == 1
    check_replaceable(model, "classifier")  # as training does first
    assert model.exists() and edition(model) == 1
    for draft in tmp_path.glob(".*"):
        os.utime(draft, (0, 0))
    save(model, 3)
    assert [*tmp_path.iterdir()] == [model] and edition(model) == 3


def test_a_reader_always_gets_a_whole_model(tmp_path):
    save(model := tmp_path / "m", 0)

    def retrain():
        for number in range(1, 16):
            save(model, number)
            time.sleep(0.03)

    (writer := threading.Thread(target=retrain)).start()
    seen = []
    while writer.is_alive():
        seen.append(edition(model))
    assert seen == sorted(seen) and edition(model) == 15


@posix
@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet", "model"])
def test_a_full_disk_gives_a_message_and_leaves_nothing(tmp_path, name):
    code = """if True:
        import os, resource, sys
        from gongdan.bundle import Bundle
        from gongdan.cli.app import main, program
        from gongdan.tables.writer import write_table
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        @program().command()
        def fill(path: str):
            if path.endswith("model"):
                Bundle("classifier", {"classifier.json": bytes(50_000)}).save(path)
            write_table(path, ["a"], [[os.urandom(50).hex()] for _ in range(1000)])
        main(["fill", sys.argv[1]])
    """
    with python(code, tmp_path / name) as child:
        [line] = child.communicate()[1].splitlines()
    assert b"is full" in line
    assert not any(tmp_path.iterdir())


def test_a_full_database_gives_a_message_and_changes_nothing(tmp_path):
    database = Database(tmp_path / "b.db")
    with database.writing(create=True) as writer:
        writer.insert([Case("漏油", id="a")])
    with pytest.raises(GongdanError, match="disk is full"), database.writing() as writer:
        writer.connection.exec_driver_sql("PRAGMA max_page_count = 1")
        writer.insert([Case("冒烟" * 50_000, id="b")])
    with database.reading() as reader:
        assert reader.count() == 1


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_cleans_up(tmp_path, name):
    code = """if True:
        import pathlib, signal, sys, time
        from gongdan.cli.app import main, program
        from gongdan.files import written_aside
        signal.signal(signal.SIGINT, signal.default_int_handler)
        @program().command()
        def slow(path: pathlib.Path):
            with written_aside(path) as draft:
                draft.touch()
                print(flush=True)
                time.sleep(60)
        main(["slow", sys.argv[1]])
    """
    with python(code, tmp_path / "out.csv") as child:
        child.stdout.readline()
        assert any(tmp_path.iterdir())
        child.send_signal(number := getattr(signal, name))
        assert (child.wait(20), child.stderr.read()) == (128 + number, b"")
    assert not any(tmp_path.iterdir())


@posix
def test_ctrl_c_ends_the_wait_for_another_writer(location):
    holder, waiter = Database(location), Database(location)
    with holder.writing(create=True):
        pass
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with holder.writing():
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.monotonic()
        with pytest.raises(KeyboardInterrupt), waiter.writing():
            pass
        assert time.monotonic() - start < 10
    signal.signal(signal.SIGINT, earlier)
    with waiter.writing() as writer:
        writer.insert([Case("漏油", id="a")])


def test_a_commit_outwaits_a_slow_reader(tmp_path):
    database = Database(tmp_path / "b.db")
    with database.writing(create=True):
        pass

    def write():
        with database.writing() as writer:
            writer.insert([Case("漏油", id="a")])

    with database.reading() as reader:
        (thread := threading.Thread(target=write)).start()
        time.sleep(3 * backends.POLL_SECONDS)
        assert reader.count() == 0
    thread.join()
    with database.reading() as reader:
        assert reader.count() == 1


@posix
@pytest.mark.postgres
def test_a_silent_writer_loses_the_lock_and_a_slow_one_keeps_it(postgres):
    code = """if True:
        import sys, time
        from gongdan.store import backends
        from gongdan.store.database import Database
        backends.SILENCE_SECONDS = 2
        with Database(sys.argv[1]).writing(create=True) as writer:
            time.sleep(3)
            print(writer.count(), flush=True)
            time.sleep(60)
    """
    with python(code, url := postgres.new_database()) as child:
        assert child.stdout.readline().strip() == b"0"
        child.send_signal(signal.SIGSTOP)
        start = time.monotonic()
        with Database(url).writing(create=True):
            assert time.monotonic() - start < 10
