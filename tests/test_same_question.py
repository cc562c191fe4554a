"""The one decision that `ask`, `match`, `dedupe` and the server share, with nothing learned."""

import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gongdan import CaseBase, find_repeats
from gongdan.cases.drafts import only_forwards
from gongdan.cases.matching import match_pairs
from gongdan.cases.reply_masking import without_personal_details
from gongdan.text.identity import text_keys

TEMPLATE = "来电人反映：{}。来电人要求供电公司尽快派人上门查看，并电话告知处理结果。"
FACTS = [
    ("室外-10度能装空调吗", "室外10度能装空调吗"),
    ("水压≥0.6MPa怎么办", "水压≤0.6MPa怎么办"),
    ("水温超过90度怎么办", "水温低于90度怎么办"),
    ("60岁以上能办卡吗", "60岁以下能办卡吗"),
    ("C#课程怎么报名", "C++课程怎么报名"),
    ("Ⅲ级响应怎么启动", "Ⅳ级响应怎么启动"),
    ("第一针疫苗什么时候打", "第二针疫苗什么时候打"),
    ("周一营业厅开门吗", "周六营业厅开门吗"),
    ("单缸柴油机冒烟", "双缸柴油机冒烟"),
    ("3号楼5单元漏水", "5号楼3单元漏水"),
    ("220V转110V怎么接线", "110V转220V怎么接线"),
    ("线径1.5平方够用吗", "线径15平方够用吗"),
    ("载重5吨的车能进吗", "载重5公斤的车能进吗"),
    ("风扇转压缩机不转", "风扇不转压缩机转"),
]
WORDS = [
    ("怎么绑定银行卡", "怎么解绑银行卡"),
    ("医保报销需要什么材料", "医保门诊报销需要什么材料"),
    ("从北京寄到上海要多久", "从上海寄到北京要多久"),
    (TEMPLATE.format("表箱进水"), TEMPLATE.format("表箱进电")),
]
REWORDINGS = [
    ("门禁卡丢了怎么补办", "门禁卡丢失了怎么补办"),
    ("空调滤网多久洗一次", "多久需要洗一次空调滤网"),
    ("阳光小区停水，电话13811112222", "阳光小区停水，联系方式：0731-88886666"),
    ("2024-03-05 14:05 阳光小区停水", "2024年3月6日 9时30分，阳光小区停水"),
    ("II段母线失压怎么办", "Ⅱ段母线失压怎么办"),
    ("报E-01怎么办", "报E01怎么办"),
    ("水温80℃正常吗", "水温80度正常吗"),
]


def verdicts(tmp_path, first, second):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add({"id": 1, "text": first, "answer": "答"})
        asked = base.ask(second).answered
    grouped = len(set(find_repeats([first, second]))) == 1
    return asked, match_pairs([(first, second)])[0].duplicate, grouped


@pytest.mark.parametrize("pair", FACTS + WORDS)
def test_all_agree_that_these_differ(tmp_path, pair):
    assert verdicts(tmp_path, *pair) == verdicts(tmp_path, *pair[::-1]) == (False, False, False)


@pytest.mark.parametrize("pair", REWORDINGS)
def test_all_agree_that_these_are_the_same(tmp_path, pair):
    assert verdicts(tmp_path, *pair) == verdicts(tmp_path, *pair[::-1]) == (True, True, True)


def test_only_facts_forbid():
    assert {match.score for match in match_pairs(FACTS)} == {0}
    assert min(match.score for match in match_pairs(WORDS)) > 0.3


@pytest.mark.parametrize(
    "pair",
    [("能提前还款吗", "怎么提前还款"), ("怎么退款", "多久退款"), ("3月5日停电吗", "3月6日停电吗")],
)
def test_asking_for_something_else_differs(pair):
    assert not match_pairs([pair])[0].duplicate


def test_keys_keep_signs_and_nothing_idle():
    different = ["-5度", "5度", ">5度", "<5度", "1.5度", "15度", "1-5度", "c", "c++", "c#"]
    assert len(set(text_keys(different))) == len(different)
    assert len(set(text_keys(["E-01 停电了！", "ｅ01，停電了", "e01停电了..."]))) == 1
    assert text_keys(["", "？！", "-"]) == ["", "", ""]


@given(st.lists(st.text("不没能一2-><.℃ \n，你好亲aⅡ电\ud800", max_size=9), min_size=2, max_size=2))
def test_the_order_of_a_pair_does_not_matter(pair):
    assert match_pairs([pair]) == match_pairs([pair[::-1]])


@pytest.mark.parametrize(
    "unit",
    ["一", "1", "a", "1-", "1 ", "a-", "1.", "不", "不转", "亲", "核实", "网友", "第", "1度", "，"],
)
def test_time_is_linear_in_the_text(tmp_path, unit):
    with CaseBase.open(tmp_path / "b.db") as base:

        def seconds(length):
            text = unit * (length // len(unit))
            base.add({"id": 1, "text": text + "电", "answer": text})
            start = time.process_time()
            base.ask(text + "电费").as_dict()
            base.ask(text + "电").as_dict()
            find_repeats([text + "水", text + "电"])
            only_forwards(text)
            without_personal_details(text)
            return time.process_time() - start

        seconds(10)
        assert seconds(20_000) < 1.5


def test_a_desk_can_extend_the_word_lists(tmp_path):
    (tmp_path / "pleasantries.txt").write_text("# 方言\n劳驾哈子\n", encoding="gbk")
    check = (
        "from gongdan.text.questions import usual_forms as forms;"
        f"print(len(set(forms({['劳驾哈子，电费太高', '，电费太高']!a}))))"
    )
    for folder, count in (("", "2"), (str(tmp_path), "1")):
        variables = os.environ | {"GONGDAN_WORDS": folder}
        assert (
            subprocess.check_output([sys.executable, "-c", check], env=variables).strip()
            == count.encode()
        )
