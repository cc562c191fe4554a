"""Files saved by earlier versions keep opening. Add a folder for a new format; never edit one.

Each was made from the invented texts in conftest.py, the `accurate` ones with its tiny encoder.
"""

import json
import shutil
from pathlib import Path

import pytest

from gongdan import CaseBase, Classifier, Matcher

FORMATS = sorted((Path(__file__).parent / "saved").iterdir())


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def saved(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "saved")
    return folder, json.loads((folder / "expected.json").read_bytes())


@pytest.mark.parametrize(("name", "kind"), [("classifier", Classifier), ("matcher", Matcher)])
def test_models(saved, name, kind):
    folder, expected = saved
    chances = kind.load(folder / name).predict_proba(expected[name]["inputs"])
    assert chances.ravel() == pytest.approx(expected[name]["chances"], abs=0.02)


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
