"""No edit is lost, and what is erased is gone."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest
from databases import engine_for

from gongdan import Case, CaseBase
from gongdan.desk.desk import Desk
from gongdan.errors import ConflictError, NotFoundError
from gongdan.files import is_url
from gongdan.store.journal import CORRECTION, QUESTION, REVIEW, acting_as
from gongdan.text.identity import text_key

SECRET = "鳕鳗鳝"


@pytest.fixture
def base(location):
    with CaseBase.open(location) as base:
        base.add([Case("发动机漏油", "换密封圈", "a"), Case("排气管冒烟", "换滤芯", "b")])
        yield base


def note(base, kind, text, **more):
    with base.database.writing() as writer:
        entries = writer.journal.put(kind, {text_key(text): {"text": text, **more}})
        writer.journal.record("correct", entries, 1)


def count(base, kind):
    with base.database.reading() as reader:
        return reader.journal.count(kind)


def test_the_second_save_is_a_conflict_with_both_texts(base):
    opened = base.search("漏油")[0].case
    first, second = replace(opened, answer="换油封"), replace(opened, answer="拧紧螺栓")
    assert base.update(first, expected=opened.version).updated == 1
    assert base.update(first, expected=opened.version).unchanged == 1  # a double click
    with pytest.raises(ConflictError, match=r"换油封.*拧紧螺栓") as conflict:
        base.update(second, expected=opened.version)
    error = pickle.loads(pickle.dumps(conflict.value))
    assert (error.yours, error.stored, base.get("a")) == (second, first, first)
    base.update(second, expected=error.stored.version)
    base.remove("a")
    with pytest.raises(ConflictError) as conflict:
        base.update(first, expected=second.version)
    assert (conflict.value.yours, conflict.value.stored, base.get("a")) == (first, None, None)


def test_a_first_wording_never_overwrites_its_edit(base):
    first = {"text": "轮胎漏气", "answer": "补胎"}
    base.add(first)
    edited = replace(Case.of(first), answer="换胎")
    assert base.add(edited).updated == 1
    for again in (first, Case.of(first)):
        with pytest.raises(ConflictError) as conflict:
            base.add(again)
        assert (conflict.value.yours.answer, conflict.value.stored.answer) == ("补胎", "换胎")
    changes = base.add([first, "空调不制冷"])
    assert (changes.added, changes.unchanged, base.get(edited.id).answer) == (1, 1, "换胎")
    assert base.add(first | {"id": str(edited.id)}).updated == 1  # on purpose


def test_two_answers_to_one_question(base):
    note(base, QUESTION, "如何过户")
    mine, yours = Case("怎样办理过户", "带证件"), Case("如何过户", "网上办理")
    change = base.answer_question("如何过户", mine).change
    assert base.answer_question("如何过户", mine).unchanged == 1
    with pytest.raises(ConflictError) as conflict:
        base.answer_question("如何过户", yours)
    assert (conflict.value.stored.answer, conflict.value.yours.answer) == ("带证件", "网上办理")
    assert (len(base), count(base, QUESTION)) == (3, 0)
    base.undo(change)
    assert count(base, QUESTION) == base.answer_question("如何过户", yours).added == 1


def test_history_says_what_who_and_what_is_undone(base):
    def undone():
        return {row["number"]: row["undone_by"] for row in base.history() if row["undone_by"]}

    with acting_as("李工"):
        edit = base.add(Case("发动机漏油", "换油封", "a")).change
    undo = base.undo(edit)
    with pytest.raises(ConflictError, match="already undone"):
        base.undo(edit)
    assert (undone(), base.get("a").answer) == ({edit: undo}, "换密封圈")
    redo = base.undo(undo)
    assert (undone(), base.get("a").answer) == ({undo: redo}, "换油封")
    base.remove("a")
    [row] = base.history(1, offset=3)
    [entry] = row["earlier"]
    assert (row["number"], row["who"], base.history()[0]["who"]) == (edit, "李工", None)
    assert (entry["value"]["answer"], entry["after"]["answer"]) == ("换密封圈", "换油封")


def stored_bytes(location):
    """Of the file and any journal, or of the tables' own files on the server."""
    if not is_url(location):
        return b"".join(file.read_bytes() for file in Path(location).parent.glob("*.db*"))
    with engine_for(location).connect() as connection:
        connection.exec_driver_sql("CHECKPOINT")
        paths = "SELECT pg_relation_filepath(oid) FROM pg_class WHERE oid >= 16384"
        files = f"SELECT pg_read_binary_file(path) FROM ({paths}) AS found(path)"
        return b"".join(filter(None, connection.exec_driver_sql(files).scalars()))


def test_an_erased_case_leaves_no_bytes(base, location, run):
    note(base, QUESTION, f"{SECRET}家漏电")
    added = base.add([Case(f"{SECRET}家漏电", f"{SECRET}换线", "x"), Case("灯不亮", id="y")]).change
    base.add(Case(f"{SECRET}家漏电" + "很严重" * 2000, "", "x", {"姓名": SECRET}))
    base.mark("漏电", "x", True)
    base.add(Case(f"{SECRET}已搬走", id="gone"))
    removal = base.withdraw("gone")[1]
    base.set_dictionary([])  # stores an index that holds the case
    base.fit()
    assert base.search("漏电")[0].id == "x" and SECRET.encode() in stored_bytes(location)
    with pytest.raises(NotFoundError):
        base.erase(["x", "mistyped"])
    assert base.get("x")

    assert run("cases", "erase", location, "x", "gone", "--json").json == {"erased": 2}
    assert SECRET.encode() not in stored_bytes(location)
    assert "x" not in [hit.id for hit in base.search("漏电")]
    assert (base.history()[0]["action"], base.history()[0]["count"]) == ("erase", 2)
    with pytest.raises(ConflictError, match="erased"):
        base.undo(removal)
    base.undo(added)
    assert {case.id for case in base} == {"a", "b"}


def test_an_erased_text_leaves_no_bytes(base, location, run):
    text = f"{SECRET}家停电"
    for kind in (REVIEW, QUESTION, CORRECTION):
        note(base, kind, text)
    note(base, CORRECTION, f"{text}！", label=["停电"])
    note(base, CORRECTION, "电费太高", label=["电费"])
    base.mark(text, "a", False)
    assert SECRET.encode() in stored_bytes(location)
    assert run("erase-text", location, text, "没有这段", "--json").json == {"erased": 1}
    assert SECRET.encode() not in stored_bytes(location)
    assert (count(base, CORRECTION), len(base)) == (1, 2)
    assert "电费太高 → 电费" in run("history", location).out


def test_erasing_a_text_takes_the_desks_tickets_too(model, location, run):
    with Desk(classifier=model, corrections=location) as desk:
        for number, text in enumerate([f"{SECRET}家停电", f"{SECRET}家停电。", "电费太高"]):
            desk.tickets.receive(f"T{number}", text, {"姓名": text[:3]})
        desk.tickets.decide("T0", "报装")
        assert run("erase-text", location, f"{SECRET}家停电", "--json").json == {"erased": 1}
        assert SECRET.encode() not in stored_bytes(location)
        assert [ticket["id"] for ticket in desk.tickets.changes()["items"]] == ["T2"]
