"""Grouping tickets into issues, ranking them, and following them. The tickets are model-written."""

import datetime
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gongdan.errors import InputError
from gongdan.hotspots.issues import describe_issues, find_hotspots, split_issue
from gongdan.hotspots.tracking import IssueIndex, carried_ids
from gongdan.messages import Language

PLANT = [
    "青禾新城旁边的搅拌站噪音扰民",
    "投诉青禾新城小区附近搅拌站灰尘太大",
    "请关停青禾新城边上的混凝土搅拌站",
    "东湖区清禾新城违建搅拌站，夜里吵得睡不着",
]
OTHERS = ["咨询东湖区小学生转学的问题", "咨询东湖区提取公积金的问题", "东湖区图书馆周一不开门"]
ESTATES = ["阳光花园", "阳光家园", "锦绣花园", "幸福小区", "幸福雅居"]
# The last two are in no word list.
PROBLEMS = [
    ["家中停电", "突然没电了"],
    ["停水", "不出水"],
    ["井盖破损"],
    ["外墙脱落", "外墙瓷砖掉落"],
]
MONDAY = datetime.date(2024, 1, 1)


def templated(count, seed=0):
    rng = random.Random(seed)
    truth = [(rng.choice(ESTATES), rng.randrange(len(PROBLEMS))) for _ in range(count)]
    texts = [
        f"客户反映{estate}{rng.randint(1, 30)}栋{rng.randint(101, 2604)}室"
        f"{rng.choice(PROBLEMS[problem])}，{rng.choice(['请尽快处理', '要求派人到现场', ''])}"
        for estate, problem in truth
    ]
    return texts, truth


def unrelated(count, seed=0, length=14):
    rng = random.Random(seed)
    return ["".join(chr(0xAC00 + rng.randrange(2000)) for _ in range(length)) for _ in range(count)]


def day(offset):
    return MONDAY + datetime.timedelta(offset)


def test_one_subject_with_one_problem_is_one_issue_however_it_is_worded():
    found = find_hotspots(OTHERS + PLANT)
    assert found.numbers.tolist() == [0, 0, 0, 1, 1, 1, 1]
    (issue,) = found.issues
    assert "禾新城" in issue.title and "搅拌站" in issue.title
    assert issue.subject_words == ["青禾新城"]
    assert "搅拌站" in issue.problem_words


@pytest.mark.parametrize("count", [200, 5000])
def test_templated_tickets_part_by_estate_and_by_problem(count):
    texts, truth = templated(count)
    found = find_hotspots(texts)
    assert len(set(zip(found.numbers.tolist(), truth, strict=True))) == len(found.issues) == 20
    for issue in found.issues:
        estate, problem = truth[issue.rows[0]]
        assert issue.title in [estate + wording for wording in PROBLEMS[problem]]


def test_an_issue_may_be_most_of_the_table():
    outage = [f"{n}栋的{who}说滨河新村{what}" for n, (who, what) in enumerate(
        (who, what) for who in ("老人", "租客", "店主") for what in ("停电了", "没电", "断电很久了")
    )]  # fmt: skip
    assert find_hotspots(outage + OTHERS).numbers.tolist() == [1] * 9 + [0] * 3


def test_faults_part_by_equipment_and_by_symptom():
    kinds = [(part, what) for part in ("发动机", "变速箱") for what in ("异响", "漏油")]
    texts = [f"{when}{part}{what}" for part, what in kinds for when in ("冷车", "行驶中", "")]
    assert find_hotspots(texts).numbers.tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4]


@pytest.mark.parametrize("columns", ["body", "title and body", "body and title"])
def test_long_bodies_group_with_or_without_titles(columns):
    titles = PLANT + unrelated(40)
    bodies = [
        f"尊敬的领导：您好！{aside[:40]}。{title}。{aside[40:]}。{title}。希望有关部门尽快处理，谢谢！"
        for title, aside in zip(titles, unrelated(44, 1, 90), strict=True)
    ]
    sides = (titles, bodies) if columns == "title and body" else (bodies, titles)
    found = find_hotspots(bodies if columns == "body" else list(zip(*sides, strict=True)))
    assert found.numbers.tolist() == [1] * 4 + [0] * 40
    assert "搅拌站" in found.issues[0].title and len(found.issues[0].title) < 45


def test_people_outrank_reposts():
    texts = ["锦绣花园电梯坏了"] * 6 + PLANT
    found = find_hotspots(texts, people=["甲"] * 5 + ["乙", "丙", "", "匿名", "匿名"])
    assert [(issue.people, issue.size) for issue in found.issues] == [(4, 4), (2, 6)]
    assert found.issues[1].repeat_callers == [[0, 1, 2, 3, 4]]
    assert "6 tickets count as 2" in found.issues[1].reasons[0].say(Language.ENGLISH)
    assert find_hotspots(texts).issues[0].size == 6


def test_recency_and_weight_break_ties():
    texts = ["锦绣花园电梯坏了"] * 2 + ["阳光家园停水"] * 2
    dates = [day(0), day(1), day(2), day(9)]
    assert find_hotspots(texts, dates=dates).numbers.tolist() == [2, 2, 1, 1]
    found = find_hotspots(texts, dates=dates, weights=["1,200", None, "多", 1])
    assert found.numbers.tolist() == [1, 1, 2, 2]
    assert "1,200" in found.issues[0].reasons[1].say(Language.ENGLISH)
    assert [note.code for note in found.notes] == ["hotspots.without_weight"]


def test_rows_without_a_date_or_text_are_counted_and_kept():
    texts = [*PLANT, "", None, "？！"]
    dates = ["2024/1/1 8:30", "不详", None, np.datetime64("2024-01-03"), day(0), day(0), day(0)]
    found = find_hotspots(texts, dates=dates)
    assert (found.without_text, found.without_date) == (3, 2)
    assert found.numbers.tolist() == [1, 1, 1, 1, 0, 0, 0]
    assert (found.volume, found.issues[0].series) == ([4, 0, 1], [1, 0, 1])


def background(weeks=14):
    """Forty tickets a week, of which two are on one lasting issue."""
    texts = ["锦绣花园电梯坏了" if n % 20 == 0 else t for n, t in enumerate(unrelated(40 * weeks))]
    return texts, [day(7 * (n // 40) + n % 7) for n in range(len(texts))]


def test_three_people_on_a_new_subject_are_flagged_but_one_person_is_not():
    texts, dates = background()
    texts, dates = texts + PLANT[:3], [*dates, day(92), day(93), day(97)]
    (issue,) = find_hotspots(texts, dates=dates).flagged
    assert (issue.burst.kind, issue.burst.people, issue.burst.first) == ("new", 3, day(91))
    people = [*range(len(texts) - 3), "甲", "甲", "甲"]
    assert not find_hotspots(texts, dates=dates, people=people).flagged


def test_a_rise_is_judged_against_the_overall_volume():
    texts, dates = background()
    more = ["锦绣花园电梯坏了"] * 10
    found = find_hotspots(texts + more, dates=dates + [day(97)] * 10)
    assert [issue.burst.kind for issue in found.flagged] == ["rising"]
    assert [burst.people for _, burst in found.bursts(days=1)] == [10]
    more += unrelated(190, 1)
    assert not find_hotspots(texts + more, dates=dates + [day(97)] * 200).flagged


def test_an_earlier_burst_is_kept_and_a_mistyped_year_moves_no_period():
    texts, dates = background()
    dates += [day(70), day(71), day(72), datetime.date(2042, 3, 12)]
    found = find_hotspots(texts + PLANT, dates=dates)
    assert found.periods.span() == (day(91), day(97))
    assert not found.flagged
    assert [(b.kind, b.first) for b in found.issues[1].bursts] == [("new", day(70))]
    assert find_hotspots(texts + PLANT, dates=dates, until=day(76)).flagged[0].size == 4


def test_chance_alone_raises_few_flags():
    rng = np.random.default_rng(0)
    groups = rng.zipf(1.3, 6000) % 500
    dates = [day(int(offset)) for offset in rng.integers(0, 364, len(groups))]
    found = describe_issues([""] * len(groups), groups, dates=dates)
    assert sum(len(issue.bursts) for issue in found.issues) <= 0.5 * len(found.periods)
    assert found.as_dict(1)["top"][0]["subject_words"] == []


def test_months_follow_the_calendar():
    found = find_hotspots(PLANT, dates=[day(0), day(31), day(59), day(90)], period="month")
    assert found.periods.span(-2) == (datetime.date(2024, 2, 1), datetime.date(2024, 2, 29))
    assert found.volume == [1, 2, 1]


@pytest.mark.parametrize(
    "given_options",
    [
        {"people": ["甲"]},
        {"period": "week"},
        {"dates": [MONDAY] * 4, "period": "fortnight"},
        {"dates": [MONDAY] * 4, "until": "01/02/2024"},
    ],
)
def test_bad_options_are_refused(given_options):
    with pytest.raises(InputError):
        find_hotspots(PLANT, **given_options)


def test_an_analysts_grouping_is_described_and_can_be_split_again():
    texts = ["锦绣花园电梯坏了"] * 2 + PLANT + OTHERS
    found = describe_issues(texts, ["a"] * 6 + ["b", None, 0])
    assert [(issue.key, issue.size) for issue in found.issues] == [("a", 6), ("b", 1)]
    assert "转学" in found.issues[1].title
    assert split_issue(texts[:6]).tolist() == [2, 2, 1, 1, 1, 1]
    assert split_issue(texts[:2]).tolist() == [1, 1]


def test_an_issue_keeps_its_id_through_growth_a_split_and_a_merge():
    earlier = ["a"] * 5 + ["b"] * 3 + ["c"] * 2 + [None] * 4
    numbers = [3, 3, 3, 2, 2] + [1] * 5 + [3, 4, 4, 0]
    assert carried_ids(earlier, numbers) == {3: "a", 1: "b"}


def test_a_new_ticket_joins_only_the_issue_of_its_subject_and_problem():
    texts, truth = templated(200)
    index = IssueIndex(find_hotspots(texts + PLANT))
    new = [
        "阳光家园5栋断电了",
        "青禾新城的搅拌站又开工了",
        "翠湖名苑停电",
        "阳光家园有人养鸽子",
        "",
    ]
    outage, plant, *rest = index.join(new)
    assert truth[outage.rows[0]] == ("阳光家园", 0)
    assert plant.rows[0] == 200
    assert rest == [None] * 3
    assert IssueIndex(find_hotspots([])).join(new) == [None] * 5


def test_a_desk_adds_its_own_words(monkeypatch, tmp_path):
    texts = ["光猫亮红灯", "光猫亮红灯了", "光猫一直闪烁", "光猫没有通电", "光猫不通电"]
    assert find_hotspots(texts).numbers.tolist() == [1] * 5
    lists = '[problems]\n"光衰" = "红灯 闪烁"\n"不通电" = "通电"'
    for name, text in (("good", lists), ("bad", "filer = 1")):
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.setenv("GONGDAN_HOTSPOT_WORDS", str(tmp_path / "good"))
    assert find_hotspots(texts).numbers.tolist() == [1, 1, 1, 2, 2]
    monkeypatch.setenv("GONGDAN_HOTSPOT_WORDS", str(tmp_path / "bad"))
    with pytest.raises(InputError, match="filer"):
        find_hotspots(texts)


def test_progress_runs_from_nothing_to_all():
    shares = []
    find_hotspots(PLANT, progress=shares.append)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1) and len(shares) > 4


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from([*"请，a1栋的路 \ud800", "停电", "花园", "小区", "阳光"])).map(
                "".join
            ),
            st.none() | st.dates(),
            st.sampled_from(["", "甲", "阳光"]),
        ),
        max_size=14,
    ),
    st.sampled_from([None, "month", 30]),
)
def test_any_rows_give_a_consistent_result(rows, period):
    texts, dates, people = ([row[at] for row in rows] for at in range(3))
    found = find_hotspots(texts, dates=dates, people=people, categories=people, period=period)
    assert len(found.numbers) == len(rows)
    for issue in found.issues:
        assert issue.rows.tolist() == np.flatnonzero(found.numbers == issue.number).tolist()
        assert issue.size > 1 and issue.title
    counts = [issue.people for issue in found.issues]
    assert counts == sorted(counts, reverse=True)
    json.dumps(found.as_dict(None, rows=True), allow_nan=False)
