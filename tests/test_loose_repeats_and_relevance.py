"""Where the lines run: loose repeats, irrelevant cases, numbers in a match, and greetings."""

import pytest

from gongdan import CaseBase, Matcher, find_repeats

REPAIRS = [
    "车子刚大修完，今天水温就高了",
    "这款轮胎怎么样，耐磨吗",
    "车漆如何养护",
    "冷车启动发动机抖动",
    "刹车时方向盘抖动",
    "空调不制冷",
    "变速箱换挡顿挫",
    "排气管冒蓝烟",
    "电瓶亏电打不着火",
    "车窗升降有异响",
]


@pytest.mark.parametrize(
    "pair",
    [
        ("网上营业厅怎么查电费账单", "手机上网上营业厅电费账单怎么查"),
        ("我的医保卡怎么不能刷了", "我的医保卡为什么不能刷了"),
    ],
)
def test_a_detail_or_another_way_to_ask_is_a_repeat(pair):
    assert find_repeats(pair).tolist() == [1, 1]


@pytest.mark.parametrize(
    "pair",
    [
        ("医保报销需要带什么材料", "请问医保门诊报销要带哪些材料"),
        ("营业执照怎么办理注销", "食品营业执照怎么办理注销"),
    ],
)
def test_a_thing_put_into_shared_words_is_no_repeat(pair):
    assert find_repeats(pair).tolist() == [1, 2]


def test_framing_words_alone_make_no_case_relevant(tmp_path):
    with CaseBase.open(tmp_path / "cases.db") as base:
        base.add(REPAIRS)
        for query in ("今天股市怎么样", "如何学游泳"):
            assert base.search(query) == []
            assert base.search(query, weak=True)
        assert base.search("今天的轮胎怎么样")[0].text == REPAIRS[1]
        assert REPAIRS[7] in [hit.text for hit in base.search("如何消除蓝烟")]


@pytest.mark.parametrize("numbers_matter", [True, False])
def test_a_number_forbids_a_match_unless_the_labels_ignore_numbers(tmp_path, numbers_matter):
    things = [a + b for a in ("前", "后", "左", "右", "主") for b in "泵阀轴管箱罐盘杆"]
    pairs, labels = [], []
    for n, thing in enumerate(things):
        other = n + 10 if numbers_matter else n + 11
        asked = f"{thing}温度{n + 10}度怎么处理"
        pairs += [(asked, f"{thing}温度达到{other}度怎么处理才好"), (asked, f"{thing}的备件在哪领")]
        labels += [1, 0]
    Matcher().fit(pairs, labels).save(tmp_path / "matcher")
    asked = [("副泵温度80度怎么处理", f"副泵温度达到{n}度怎么处理才好") for n in (80, 95)]
    assert Matcher.load(tmp_path / "matcher").predict(asked).tolist() == [1, not numbers_matter]


def test_a_greeting_gets_the_replies_to_greetings_as_suggestions(tmp_path):
    with CaseBase.open(tmp_path / "faq.db") as base:
        base.add({"text": text, "answer": "在的"} for text in ("你好，在吗", "你好呀"))
        base.add(
            [{"text": "你好，几点开门", "answer": "九点"}, {"text": "你好", "answer": "已退款"}]
        )
        reply = base.ask("你好")
        assert (reply.reason, [hit.answer for hit in reply.suggestions]) == (
            "no question",
            ["在的"],
        )
