"""A desk's folder: making it, taking parts over, backing up, restoring and erasing."""

import json
import shutil
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from conftest import tickets
from databases import PASSWORD
from desks import desk, ended, keep, predicted, quick_jobs, result, trained, upload  # noqa: F401
from servers import CASES, eventually

from gongdan import CaseBase, Classifier, Desk, GongdanError
from gongdan.desk.feedback import Feedback
from gongdan.desk.maintenance.backups import back_up, restore
from gongdan.store import schema
from gongdan.store.database import Database
from gongdan.tables.reader import read_table

# ruff: noqa: F811

SAVED = Path(__file__).parent / "saved"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def every_row(desk):
    tables = [t for t in schema.metadata.sorted_tables if t.name != "desk_settings"]
    return {table.name: sorted(map(repr, desk.rows(table.select()))) for table in tables}


def url_or_none(location):
    return location if "://" in location else None


def test_only_a_new_or_empty_folder_becomes_a_desk(tmp_path):
    (tmp_path / "报表.xlsx").write_bytes(b"mine")
    for place, cause in ((tmp_path, "报表.xlsx"), (tmp_path / "报表.xlsx", "is a file")):
        with pytest.raises(GongdanError, match=cause):
            Desk(place)
    with pytest.raises(GongdanError):
        Desk(tmp_path / "new", cases=tmp_path / "mistyped.db")
    assert [file.name for file in tmp_path.iterdir()] == ["报表.xlsx"]


def test_a_desk_has_one_server_and_refuses_what_is_not_its_own(tmp_path):
    with Desk(tmp_path) as first:
        first.start()
        with Desk(tmp_path) as second, pytest.raises(GongdanError, match="running already"):
            second.start()
    with Desk(tmp_path) as again:
        again.start()
    (tmp_path / "desk.db").unlink()
    with pytest.raises(GongdanError, match="does not hold the data"):
        Desk(tmp_path)
    (tmp_path / "desk.json").write_text(json.dumps({"format_version": 2}), encoding="ascii")
    with pytest.raises(GongdanError, match="newer"):
        Desk(tmp_path)


@pytest.mark.parametrize(("version", "name"), [("format-1", "classifier"), ("format-2", "fast")])
def test_earlier_formats_are_taken_over_whole_and_left_alone(tmp_path, location, version, name):
    old = shutil.copytree(SAVED / version, tmp_path / "old")
    expected = json.loads((old / "expected.json").read_bytes())
    with closing(Database(old / f"{name}-corrections.db")) as beside:
        Feedback(beside).correct("电表箱冒火花", ["停电"])
    before = contents(old)
    parts = {"classifier": old / name, "cases": old / "fused.db", "database": url_or_none(location)}
    parts |= {"matcher": old / "matcher"} if (old / "matcher").exists() else {}
    Desk(tmp_path / "desk", **parts).close()
    with Desk(tmp_path / "desk", **parts) as desk:  # the same command again
        chances = desk.classifier.predict_proba(expected[name]["inputs"]).ravel()
        assert chances == pytest.approx(expected[name]["chances"], abs=0.02)
        assert [[c.id, c.text, c.answer, c.fields] for c in desk.base] == expected["cases"]
        assert desk.upkeep.words.synonyms() == [["番茄", "西红柿"]]
        corrected = {note.value["text"] for note in desk.feedback.notes("correction")}
        earlier = {value["text"] for value in expected.get("notes", {}).get("correction", [])}
        assert corrected == {"电表箱冒火花", *earlier}
        assert bool(desk.served_matcher) == ("matcher" in parts)
        desk.categories.rename("停电", "故障")
        desk.base.add("新案例")
    assert contents(old) == before
    with pytest.raises(GongdanError, match="only a new desk"):
        Desk(tmp_path / "desk", cases=old / "accurate.db", database=parts["database"])


def test_a_base_and_corrections_are_taken_over_from_either_database(tmp_path, new_location, model):
    cases, corrections = new_location(), new_location()
    with CaseBase.open(cases) as base:
        base.add(CASES)
    with Desk(classifier=model, cases=cases, corrections=corrections) as apart:
        apart.feedback.correct("电表箱冒火花", ["停电"])
        apart.accounts.add("张三", "a long password", "admin")
    with Desk(tmp_path / "desk", classifier=model, cases=cases, corrections=corrections) as desk:
        assert (len(desk.base), desk.feedback.counts()["correction"]) == (3, 1)
        assert desk.accounts.sign_in("张三", "a long password")
    assert PASSWORD.encode() not in b"".join(contents(tmp_path / "desk").values())


def test_a_taken_over_model_is_not_replaced_by_one_that_knows_less(tmp_path, model, quick_jobs):
    with Desk(tmp_path / "desk", classifier=model) as desk:
        assert "Upload that history" in str(ended(desk.models.train()).problem)
        desk.feedback.correct("电表箱冒火花", ["停电"])
        desk.feedback.correct("扣了两次钱", ["电费"])
        assert "报装" in str(result(desk.models.train())["held_back"])
        desk.feedback.correct("新房要装表", ["报装"])
        assert "300 tickets" in str(result(desk.models.train())["held_back"])
        assert desk.models.serving()["taken_over"]
        keep(desk, *tickets(300))
        assert result(desk.models.train()) == {"number": 4, "held_back": None}
        assert "E03" in desk.classifier.danger_words


def test_a_model_trained_into_the_folder_is_shelved_and_not_overwritten(desk, fast):
    trained(desk, 60)
    fast.save(desk.folder / "model")
    desk.categories.rename("停电", "故障")
    assert [model["rows"] for model in desk.models.listed()] == [300, 60]
    assert Classifier.load(desk.folder / "model").summary_.rows == 300


@pytest.mark.postgres
def test_a_desk_in_postgresql_keeps_no_password(tmp_path, postgres, monkeypatch):
    url = postgres.new_database()
    with Desk(tmp_path / "desk", database=url) as desk:
        trained(desk, 60)
        result(desk.upkeep.back_up())
    assert not (tmp_path / "desk" / "desk.db").exists()
    assert PASSWORD.encode() not in b"".join(contents(tmp_path).values())
    with pytest.raises(GongdanError, match="PGPASSWORD"):
        Desk(tmp_path / "desk")
    with pytest.raises(GongdanError, match="holds a desk"):
        Desk(tmp_path / "second", database=url)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with Desk(tmp_path / "desk") as desk:
        assert desk.models.history.tables()[0]["rows"] == 60


def test_a_restored_desk_is_the_same_desk(desk, tmp_path, new_location):
    trained(desk)
    result(desk.models.train(precision=0.9))
    desk.categories.rename("停电", "故障")
    desk.upkeep.words.set_danger_words(["跳闸"])
    desk.base.add(CASES)
    desk.accounts.add("张三", "a long password", "admin")
    desk.tickets.receive("T1", "电表箱冒火花")
    desk.tickets.decide("T1", "故障")
    job = desk.upkeep.back_up()
    file = desk.jobs.folder_of(job) / result(job)["file"]

    database = url_or_none(new_location())
    restore(file, tmp_path / "again", database=database)
    with Desk(tmp_path / "again", database=database) as again:
        assert every_row(again) == every_row(desk)
        again.start()
        assert (
            again.classifier.classify(["线路跳闸"]).as_dicts()
            == desk.classifier.classify(["线路跳闸"]).as_dicts()
        )
        assert again.base.ask("家里停电怎么办").answer == "先查空气开关"
        assert again.accounts.sign_in("张三", "a long password")
        assert again.tickets.get("T1")["label"] == "故障"
        again.tickets.receive("T2", "电费太高")
        again.models.use(1)
        assert (predicted(again, "家里停电"), again.classifier.precision) == ("故障", 0.95)
        assert result(again.models.train())["number"] == 3


def test_a_backup_is_of_one_moment(desk, tmp_path):
    stop = threading.Event()

    def write():
        while not stop.wait(0.005):
            desk.base.add(f"案例{len(desk.base)}")

    desk.base.add("第一个案例")
    (writer := threading.Thread(target=write)).start()
    try:
        back_up(desk.folder, tmp_path / "b.zip", database=url_or_none(desk.parts.records))
    finally:
        stop.set()
        writer.join()
    zipfile.ZipFile(tmp_path / "b.zip").extractall(tmp_path / "unzipped")
    with Desk(tmp_path / "unzipped") as again:
        assert len(again.base) == len(again.base.history(10_000)) == again.base.browse()[0] > 0


def test_the_commands_back_up_and_restore_and_lose_nothing(run, model):
    Desk("desk", classifier=model).close()
    Path("notes.zip").write_bytes(b"mine")
    run("backup", "nowhere", "-o", "b.zip").refused("not a desk")
    run("backup", "desk", "-o", "notes.zip").refused("not replaced")
    assert run("backup", "desk", "-o", "b.zip").code == 0
    run("restore", "b.zip", "desk").refused("holds a desk already")
    run("restore", "notes.zip", "new").refused("not a whole backup")
    whole = bytearray(Path("b.zip").read_bytes())
    whole[len(whole) // 2] ^= 0xFF
    Path("damaged.zip").write_bytes(whole)
    run("restore", "damaged.zip", "new").refused("damaged")
    assert not Path("new").exists()
    zipfile.ZipFile("b.zip").extractall("unzipped")
    with Desk("unzipped") as unzipped:
        unzipped.start()
        assert predicted(unzipped, "家里停电") == "停电"
    assert run("restore", "b.zip", "new").code == 0
    assert Classifier.load("new/model").predict(["家里停电"])[0] == "停电"


def test_cases_are_imported_with_a_guard_undone_and_exported(desk):
    assert desk.upkeep.words.set_synonyms([["变压器", "配变"]]) == [["变压器", "配变"]]
    header = ["编号", "故障现象", "处理措施"]
    result(desk.upkeep.import_cases(upload(desk, header, [["1", "变压器漏油", "换密封垫"]])))
    assert desk.base.search("配变", 1)[0].case.id == "1"

    next_month = upload(desk, header, [["1", "电缆被挖断", "重做接头"]])
    assert "变压器漏油" in str(
        result(desk.upkeep.import_cases(next_month, id_column="编号"))["reused_ids"]
    )
    done = result(desk.upkeep.import_cases(next_month, id_column="编号", overwrite=True))
    assert (done["updated"], desk.base.get("1").text) == (1, "电缆被挖断")
    desk.base.undo(done["change"])
    job = desk.upkeep.export_cases()
    table = read_table(desk.jobs.folder_of(job) / result(job)["file"])
    assert [cells for _, cells in table.load()] == [["1", "变压器漏油", "换密封垫"]]


def test_the_search_is_switched_to_meaning_and_fitted_again(desk, encoder):
    assert "empty" in str(ended(desk.upkeep.fit_search("accurate", str(encoder))).problem)
    desk.base.add(CASES)
    result(desk.upkeep.fit_search("accurate", str(encoder)))
    assert result(desk.upkeep.fit_search())["method"] == "accurate"
    assert desk.upkeep.search_settings()["method"] == "accurate"
    assert desk.base.retriever and desk.base.search("电费太高", 1)[0].case.id == "B1"
    result(desk.upkeep.fit_search("fast"))
    assert desk.base.retriever is None


def test_erasing_by_age_leaves_no_trace_of_old_tickets(desk):
    trained(desk, 60)
    desk.base.add(CASES)
    desk.tickets.receive("T1", "王小明家的电表箱冒火花")
    eventually(lambda: desk.upkeep.count_older(0))  # times are kept to the second
    desk.tickets.decide("T1", "停电")
    desk.feedback.queue("question", [{"text": "王小明的户号是多少"}])
    desk.feedback.dismiss("question", "王小明的户号是多少")
    upload(desk, ["内容"], [["王小明来电"]])
    result(desk.upkeep.back_up())
    assert result(desk.upkeep.erase_older(30)) == {"tickets": 0, "notes": 0, "history": 0}
    assert desk.tickets.get("T1")["label"] == "停电"

    assert desk.upkeep.count_older(0) == result(desk.upkeep.erase_older(0))["tickets"] == 1
    assert "王小明" not in repr(every_row(desk))
    files = contents(desk.folder)
    assert not [
        file
        for file in files
        if file.suffix in (".zip", ".html") or "王小明".encode() in files[file]
    ]
    assert (len(desk.base), desk.models.history.tables()[0]["rows"]) == (3, 60)
    assert result(desk.upkeep.erase_older(0, history=True))["history"] == 60
    assert desk.models.history.tables() == []
