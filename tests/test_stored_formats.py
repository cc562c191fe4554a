"""Files saved by earlier versions keep opening. Add a folder for a new format; never edit one.

Each was made from the invented texts in conftest.py, the `accurate` ones with its tiny encoder.
"""

import json
import shutil
from pathlib import Path

import pytest

from gongdan import CaseBase, Classifier, Desk, Matcher
from gongdan.desk.feedback import Feedback
from gongdan.store.journal import NOTE_KINDS

FORMATS = sorted((Path(__file__).parent / "saved").glob("format-[12]"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def saved(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "saved")
    return folder, json.loads((folder / "expected.json").read_bytes())


def test_models(saved):
    folder, expected = saved
    for manifest in folder.glob("*/gongdan.json"):
        name, kind = manifest.parent.name, json.loads(manifest.read_bytes())["kind"]
        model = {"classifier": Classifier, "matcher": Matcher}[kind].load(manifest.parent)
        chances = model.predict_proba(expected[name]["inputs"])
        assert chances.ravel() == pytest.approx(expected.pop(name)["chances"], abs=0.02)
    assert not [name for name, value in expected.items() if "chances" in value]


@pytest.mark.parametrize("name", ["accurate.db", "fused.db"])
def test_bases(saved, name):
    folder, expected = saved
    with CaseBase.open(folder / name) as base:
        assert [[c.id, c.text, c.answer, c.fields] for c in base] == expected["cases"]
        assert base.dictionary == [["番茄", "西红柿"]]
        hits = base.search("西红柿怎么施肥", 2, where={"季节": "春"})
        assert [hit.score for hit in hits] == pytest.approx(expected[name], abs=0.02)
        base.add({"id": "new", "text": "草莓怎么储存", "answer": "冷藏"})
        assert base.ask("草莓如何储存").answer == "冷藏"
        base.undo(base.withdraw("0")[1])
        assert base.get("0").text == expected["cases"][0][1]


def test_feedback_and_history(saved):
    folder, expected = saved
    with CaseBase.open(folder / "fused.db") as base:
        notes = {
            kind: [note.value for note in Feedback(base.database).notes(kind)]
            for kind in NOTE_KINDS
        }
        assert notes == expected.get("notes", {kind: [] for kind in NOTE_KINDS})
        history = base.history()
        assert all(row.pop("who") is row.pop("undone_by") is None for row in history)
        after = [entry.pop("after") for row in history for entry in row["earlier"]]
        assert history == expected.get("history", [])
        assert [value and value["text"] for value in after] in (
            [],
            ["玉米怎么施肥", "家里停电", None, "花生怎么除草"],
        )


def test_a_desk_and_a_matcher_in_format_3(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "saved/format-3", tmp_path / "saved")
    expected = json.loads((folder / "expected.json").read_bytes())
    same = Matcher.load(folder / "matcher").predict_proba(expected["pairs"])[:, 1]
    assert same == pytest.approx(expected["same"], abs=0.001)
    with Desk(folder / "desk") as desk:
        desk.start()
        probabilities = desk.classifier.predict_proba(expected["inputs"])
        assert probabilities.ravel() == pytest.approx(expected["probabilities"], abs=0.001)
        assert (
            desk.accounts.caller(desk.accounts.sign_in("主管", "sample password")).role == "admin"
        )
        assert [change["action"] for change in desk.base.history()] == expected["history"]
        for ticket in expected["tickets"]:
            assert desk.tickets.get(ticket["id"]).items() >= ticket.items()
        assert desk.tickets.receive("A3", "电费太高，E03", {})["label"] == "报装"
        hit = desk.base.search("玉米施肥", where={"季节": "春"})[0]
        assert (hit.id, hit.answer, hit.mark) == ("F1", "追施氮肥", True)
