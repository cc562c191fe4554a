import random
from collections import Counter

import numpy as np
import pytest
from conftest import CLOSINGS, OPENINGS, question_pairs, read_csv, write_csv
from hypothesis import given
from hypothesis import strategies as st

from gongdan import Matcher, find_repeats
from gongdan.hotspots.candidate_pairs import FINDERS, candidate_pairs
from gongdan.index.neighbours import Neighbours
from gongdan.match.features import overlap


def test_hundreds_of_wordings_of_one_outage_are_one_group():
    outage = [f"{a}阳光花园小区全部停电了{b}" for a in OPENINGS for b in CLOSINGS] * 3
    others = ["电费账单不对", "電費賬單不對！", "想装充电桩", "", ""]
    groups = find_repeats(others + outage).tolist()
    assert Counter(groups[5:]).most_common(1)[0] == (1, len(outage))
    assert groups[:5] == [2, 2, 3, 4, 5]


def test_unlike_texts_are_not_chained():
    letters = "".join(chr(0xAC00 + n) for n in range(60))
    texts = [letters[start : start + 10] for start in range(50)]
    groups = find_repeats(texts)
    for group in set(groups):
        members = (groups == group).nonzero()[0]
        assert members.max() - members.min() < 10


def test_a_vague_text_does_not_gather_specific_ones():
    texts = ["为什么电费"] * 3 + ["为什么电费涨了", "为什么电费退了"]
    assert find_repeats(texts).tolist() == [1, 1, 1, 2, 3]


def test_a_low_threshold_groups_themes_but_not_opposites():
    texts = ["水稻怎么施肥", "玉米怎么施肥", "玉米不能施肥"]
    assert find_repeats(texts).tolist() == [1, 2, 3]
    assert find_repeats(texts, threshold=0.3).tolist() == [1, 1, 2]


def test_members_do_not_differ_from_each_other():
    texts = ["城南线路停电了"] * 3 + ["城南10kV线路停电了", "城南35kV线路停电了", "城南线路来电了"]
    groups = find_repeats(texts).tolist()
    assert len(set(groups[3:])) == 3


@given(st.lists(st.text("停电费高a1 ，", max_size=9), min_size=1, max_size=25), st.floats(0.05, 1))
def test_prefix_filtering_finds_what_comparing_all_pairs_does(texts, threshold):
    index, free = Neighbours(texts), np.arange(len(texts)) % 4 > 0
    for row, text in enumerate(texts):
        overlaps = overlap([text] * len(texts), texts)
        found = [other for batch in index.near(row, threshold, free) for other in batch]
        close = set(np.flatnonzero(free & (overlaps >= threshold - 1e-9)).tolist()) - {row}
        assert close <= set(found) and free[found].all()
        assert (overlaps[found] >= threshold - 1e-5).all()
        assert (np.diff(overlaps[found]) <= 1e-5).all()


def test_a_group_may_be_far_larger_than_one_search_reads():
    texts = [f"阳光花园小区全部停电了已经很久，{chr(0xAC00 + n)}" for n in range(6000)]
    shares = []
    assert set(find_repeats(texts, threshold=0.4, progress=shares.append)) == {1}
    assert shares == sorted(shares) and shares[-1] == 1


def test_a_row_without_a_time_is_kept_alone(run, tmp_path):
    times = ["2024/1/1 8:00", "不详", "2024/1/1 9:00", ""]
    write_csv(tmp_path / "t.csv", ["内容", "时间"], [("小区停电了", time) for time in times])
    outcome = run("dedupe", "t.csv", "-o", "o.csv", "--date", "时间", "--window", "6h")
    assert [row["group"] for row in read_csv(tmp_path / "o.csv")] == ["1", "2", "1", "3"]
    assert "without a usable time: 2" in outcome.err
    run("dedupe", "t.csv", "-o", "o.csv", "--date", "内容", "--window", "6h").refused("year first")


@given(st.lists(st.text("停电费高，不1", max_size=6), max_size=30))
def test_groups_are_numbered_by_size_and_hold_equal_texts(texts):
    groups = find_repeats(texts).tolist()
    sizes = [groups.count(number) for number in range(1, len(set(groups)) + 1)]
    assert sum(sizes) == len(texts)
    assert sizes == sorted(sizes, reverse=True)
    worded = {(t, g) for t, g in zip(texts, groups, strict=True) if t.strip("，")}
    assert len(worded) == len(dict(worded))


def test_a_matcher_groups_what_wording_alone_does_not():
    texts = ["苹果怎么施肥", "苹果施肥有什么讲究", "水稻怎么施肥"]
    assert find_repeats(texts).tolist() == [1, 2, 3]
    assert find_repeats(texts, matcher=Matcher().fit(*question_pairs(800))).tolist() == [1, 1, 2]


def test_districts_and_time_keep_outages_apart(run, tmp_path):
    rows = [
        ("小区停电了", "城南", "2024/1/1 8:00"),
        ("小区停电了", "城北", "2024/1/1 8:05"),
        ("小区停电了！", "城南 ", "2024/1/1 9:30"),
        ("小区停电了", "城南", "2024/1/3 8:00"),
    ]
    write_csv(tmp_path / "t.csv", ["内容", "区县", "时间"], rows)
    run("dedupe", "t.csv", "-o", "o.csv", "--within", "区县", "--date", "时间", "--window", "6h")
    found = [(row["group"], row["group_size"]) for row in read_csv(tmp_path / "o.csv")]
    assert found == [("1", "2"), ("2", "1"), ("1", "2"), ("3", "1")]
    run("dedupe", "t.csv", "-o", "o.csv", "--window", "6h").refused("--date")
    run("dedupe", "t.csv", "-o", "o.csv", "--date", "时间", "--window", "6").refused("6h")


@pytest.mark.parametrize("finder", FINDERS)
def test_candidates_stay_within_a_category_and_find_near_copies(run, tmp_path, finder):
    rng = random.Random(0)
    texts = ["".join(chr(0xAC00 + rng.randrange(300)) for _ in range(20)) for _ in range(200)]
    found = candidate_pairs(texts + [text + "啊" for text in texts], None, finder)
    assert len({(row, row + 200) for row in range(200)} & {pair[:2] for pair in found}) > 190
    rows = [("苹果怎么施肥", "果树"), ("苹果如何施肥", "果树"), ("水稻怎么施肥", "粮食")]
    write_csv(tmp_path / "t.csv", ["text", "类别"], rows)
    run(
        "dedupe",
        "t.csv",
        "-o",
        "o.csv",
        "--within",
        "类别",
        "--candidates",
        "c.csv",
        "--finder",
        finder,
    )
    (pair,) = read_csv(tmp_path / "c.csv")
    assert (pair["text2"], pair["label"], pair["类别"]) == ("苹果如何施肥", "", "果树")
