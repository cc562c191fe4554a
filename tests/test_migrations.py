"""Bases of every earlier format, and notes under earlier keys, on SQLite and PostgreSQL."""

import hashlib
import json
import sys
from pathlib import Path

import pytest
from databases import content_of, copy_database, schema_of

from gongdan import CaseBase
from gongdan.store import migrations
from gongdan.store.journal import CORRECTION, MARK, NOTE_KINDS, QUESTION, REVIEW, acting_as
from gongdan.text import identity

FORMATS = sorted((Path(__file__).parent / "saved").glob("format-[12]"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def expected(request, location):
    """What the saved base holds, which is now at `location`."""
    copy_database(request.param / "fused.db", location)
    return json.loads((request.param / "expected.json").read_bytes())


def notes(base, kind):
    with base.database.reading() as reader:
        return [note.value for note in reader.journal.notes(kind)]


def look_up(base, kind, text):
    [key] = identity.text_keys([text])
    with base.database.reading() as reader:
        return reader.journal.values(kind, [key]).get(key)


def put(base, kind, text, **more):
    with base.database.writing(create=True) as writer:
        entries = writer.journal.put(kind, {identity.text_key(text): {"text": text, **more}})
        return writer.journal.record("correct", entries, 1)


def test_a_migrated_base_is_like_a_new_one(expected, location, new_location):
    with CaseBase.open(new := new_location()) as base:
        base.add("漏油")
    with CaseBase.open(location) as base:
        with acting_as("张工"):
            base.add({"id": "new", "text": "草莓怎么储存"})
        assert [[c.id, c.text, c.answer, c.fields] for c in base][:-1] == expected["cases"]
        for kind in NOTE_KINDS:
            assert notes(base, kind) == expected.get("notes", {}).get(kind, [])
        earlier = expected.get("history", [])
        assert [change["who"] for change in base.history()] == ["张工"] + [None] * len(earlier)
        for change in earlier:
            base.undo(change["number"])
        assert notes(base, CORRECTION) == notes(base, MARK) == []
    assert schema_of(location) == schema_of(new)


def test_reading_an_old_base_writes_nothing(expected, location):
    before = content_of(location)
    with CaseBase.open(location) as base:
        assert base.search("玉米怎么施肥")[0].id == "0"
        assert len(base.history()) == len(expected.get("history", []))
        assert bool(look_up(base, CORRECTION, "家里停电")) == ("notes" in expected)
    assert content_of(location) == before


def test_a_failed_migration_leaves_the_base_as_it_was(expected, location, monkeypatch):
    def fail(connection):
        raise RuntimeError("after the tables were changed")

    before = content_of(location)
    with CaseBase.open(location) as base:
        with monkeypatch.context() as patch, pytest.raises(RuntimeError):
            patch.setattr(migrations, "KEYS_VERSION", -1)
            patch.setattr(migrations, "key_anew", fail)
            base.add("漏油")
        assert content_of(location) == before
        assert base.add("漏油").added == 1


@pytest.fixture
def use_keys(monkeypatch):
    """Makes texts count as one when their first characters are equal, as a new gongdan might."""

    def use(version, characters):
        def text_keys(texts):
            return [hashlib.sha256(t[:characters].encode()).hexdigest()[:24] for t in texts]

        real = identity.text_keys
        for name, module in [*sys.modules.items()]:
            if name.startswith("gongdan") and getattr(module, "text_keys", None) is real:
                monkeypatch.setattr(module, "text_keys", text_keys)
            if name.startswith("gongdan") and hasattr(module, "KEYS_VERSION"):
                monkeypatch.setattr(module, "KEYS_VERSION", version)

    return use


def test_notes_whose_keys_collide_are_all_kept(location, use_keys):
    use_keys(101, 9)
    with CaseBase.open(location) as base:
        first = put(base, CORRECTION, "停电了", label=["甲"])
        second = put(base, CORRECTION, "停电啦", label=["乙"])
        put(base, REVIEW, "漏水了")
        put(base, QUESTION, "如何过户")
        base.add({"id": "a b", "text": "线路跳闸"})
        base.mark("停电了", "a b", True)
        before = {kind: notes(base, kind) for kind in NOTE_KINDS}

        use_keys(102, 2)
        assert look_up(base, CORRECTION, "停电呀")["label"] == ["乙"]  # not yet migrated
        base.add({"text": "如何办理", "answer": "带证件"})
        assert {kind: notes(base, kind) for kind in NOTE_KINDS} == before | {QUESTION: []}
        assert look_up(base, CORRECTION, "停电呀")["label"] == ["乙"]
        assert look_up(base, REVIEW, "漏水呀")
        base.mark("停电呀", "a b", False)
        assert [mark["right"] for mark in notes(base, MARK)] == [False]

        third = put(base, CORRECTION, "停电呀", label=["丙"])
        assert [note["label"] for note in notes(base, CORRECTION)] == [["丙"]]
        base.undo(third)
        base.undo(second)
        assert look_up(base, CORRECTION, "停电呀")["label"] == ["甲"]
        base.undo(first)
        assert notes(base, CORRECTION) == []


def test_history_follows_texts_that_no_longer_count_as_one(location, use_keys):
    use_keys(101, 2)
    with CaseBase.open(location) as base:
        first = put(base, CORRECTION, "停电了", label=["甲"])
        second = put(base, CORRECTION, "停电费", label=["乙"])
        use_keys(102, 9)
        base.undo(second)
        assert look_up(base, CORRECTION, "停电了")["label"] == ["甲"]
        assert look_up(base, CORRECTION, "停电费") is None
        base.undo(first)
        assert notes(base, CORRECTION) == []
