"""A fit in an earlier format holds no pairs, so fitting again must carry it over."""

import shutil
from pathlib import Path

import pytest

from gongdan import CaseBase


def test_a_bare_fit_keeps_an_earlier_formats_matcher_and_encoder(tmp_path):
    saved = Path(__file__).parent / "saved/format-2/accurate.db"
    with CaseBase.open(shutil.copy(saved, tmp_path)) as base:
        before, scores = base.answerer, [hit.score for hit in base.search("番茄怎么施肥")]
        assert before.matcher
        for _ in range(2):
            base.fit()
        after = base.answerer
        assert (after.threshold, after.blend) == (before.threshold, before.blend)
        assert [hit.score for hit in base.search("番茄怎么施肥")] == pytest.approx(scores, abs=1e-3)
