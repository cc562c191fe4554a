import random
import sqlite3
from contextlib import closing

import pytest
from conftest import ASKS, CROPS, WORDINGS, question_pairs, read_csv, write_csv

from gongdan import CaseBase, Matcher

DIFFERENT = [
    ("电机能启动", "电机不能启动", "negation"),
    ("已经收到退款", "未收到退款", "negation"),
    ("水泵转但是灯不亮", "水泵不转但是灯亮", "negation"),
    ("缴费成功怎么办", "缴费失败怎么办", "negation"),
    ("故障码E01怎么处理", "故障码E07怎么处理", "code"),
    ("故障码E01怎么处理", "故障码怎么处理", "code"),
    ("ABS灯亮了", "EPC灯亮了", "code"),
    ("10kV线路的安全距离", "35kV线路的安全距离", "quantity"),
    ("逾期三天会怎样", "逾期五天会怎样", "quantity"),
    ("逾期3天会怎样", "逾期三个月会怎样", "quantity"),
    ("零下5度能播种吗", "5度能播种吗", "quantity"),
    ("五味子黑斑病怎么防治", "五味子果腐病怎么防治", "topic"),
    ("五味子黑斑病发病原因是什么", "五味子黑斑病症状是什么", "topic"),
    ("左前轮刹车有异响", "右前轮刹车有异响", "topic"),
    ("怎么开通自动扣费", "怎么关闭自动扣费", "topic"),
    ("家里电压太高怎么办", "家里电压太低怎么办", "topic"),
    ("高血压患者能喝茶吗", "低血压患者能喝茶吗", "topic"),
    ("微信能转支付宝吗", "支付宝能转微信吗", "topic"),
    ("在哪里可以办理过户", "什么时候可以办理过户", "topic"),
]
SAME = [
    ("电机能不能反转", "电机能反转吗"),
    ("有没有手续费", "有手续费吗？"),
    ("可不可以提前还款", "能否提前还款"),
    ("退款到账了没有", "退款到账了吗"),
    ("电机无法启动", "电机不能启动"),
    ("吃糖多会得糖尿病不", "吃糖多会得糖尿病吗"),
    ("你好，请问如何缴纳电费？谢谢", "怎么交电费"),
    ("１０ＫＶ線路停電", "10千伏线路停电"),
    ("10 kV线路停电", "10kV线路停电"),
    ("逾期三天会怎样", "逾期3天会怎样"),
    ("苹果和梨能一起储存吗", "梨和苹果能一起储存吗"),
    ("不锈钢水箱怎么清洗", "怎样清洗不锈钢水箱"),
]


@pytest.mark.parametrize(("first", "second", "kind"), DIFFERENT)
def test_different_questions_get_no_answer(tmp_path, first, second, kind):
    with CaseBase.open(tmp_path / "b.db") as base:
        for stored, asked in ((first, second), (second, first)):
            base.add({"id": 1, "text": stored, "answer": "答"})
            reply = base.ask(asked)
            assert (reply.answered, reply.reason) == (False, f"differs in {kind}")
            assert [hit.text for hit in reply.suggestions] == [stored]
        base.add({"id": 2, "text": first, "answer": "另一个"})
        assert base.ask(first).answer == "另一个"


@pytest.mark.parametrize(("first", "second"), SAME)
def test_rewordings_are_answered(tmp_path, first, second):
    with CaseBase.open(tmp_path / "b.db") as base:
        for stored, asked in ((first, second), (second, first)):
            base.add({"id": 1, "text": stored, "answer": "答"})
            assert base.ask(asked).answer == "答"


@pytest.fixture
def base(tmp_path):
    with CaseBase.open(tmp_path / "b.db") as opened:
        opened.add(
            {"id": crop + ask, "text": f"{crop}怎么{ask}", "answer": f"答{crop}{ask}", "作物": crop}
            for crop in CROPS[:8]
            for ask in ASKS
        )
        yield opened


def near_misses():
    """Each question with rewordings, and with other questions about the same invented crop."""
    rng, rows = random.Random(0), []
    for crop in (chr(0x3400 + n) + chr(0x3800 + n) for n in range(500)):
        (ask, *others), (own, *wordings) = rng.sample(ASKS, 3), rng.sample(WORDINGS, 5)
        for wording, other in zip(wordings, [ask, ask, *others], strict=True):
            rows.append((own.format(crop, ask), wording.format(crop, other), int(other == ask)))
    return rows


def test_greetings_and_the_many_wordings_of_one_answer(base):
    wordings = ["你好", "电费怎么交", "在哪里交电费", "电费交到哪个账户"]
    base.add({"text": text, "answer": "用手机交"} for text in wordings)
    base.add({"text": "电费发票", "answer": ""})
    for greeting in ("你好", "您好，在吗？", "谢谢", "hello", "？"):
        assert (base.ask(greeting).answered, base.ask(greeting).suggestions) == (False, [])
    assert base.ask("请问在哪儿交电费").answer == base.ask("电费如何交").answer == "用手机交"
    reply = base.ask("电费发票")
    assert not reply.answered
    assert [hit.answer for hit in reply.suggestions] == ["", "用手机交"]


def test_the_command(base, run, tmp_path):
    assert run("ask", "b.db", "苹果如何施肥").out.startswith("答苹果施肥")
    assert run("ask", "b.db", "苹果如何施肥", "--where", "作物=水稻").out.startswith("No answer")
    run("ask", "b.db", "").refused("empty")
    write_csv(
        tmp_path / "q.csv",
        ["n", "问题"],
        [("01", "苹果如何施肥"), ("02", ""), ("03", "草莓怎么施肥")],
    )
    run("ask", "b.db", "--queries", "q.csv", "-o", "o.csv")
    assert [(r["n"], r["answered"], r["case_id"]) for r in read_csv(tmp_path / "o.csv")] == [
        ("01", "true", "苹果施肥"),
        ("02", "false", ""),
        ("03", "false", ""),
    ]


@pytest.mark.parametrize(
    ("method", "matcher"),
    [("fast", None), ("fast", "fast"), ("accurate", None), ("accurate", "accurate")],
)
def test_pairs_teach_it_more_wordings(base, run, encoder, tmp_path, method, matcher):
    rows = near_misses()
    options = [
        "--method",
        method,
        "--encoder",
        encoder,
        "--pairs",
        write_csv(tmp_path / "p.csv", ["text1", "text2", "label"], rows),
    ]
    if matcher:
        Matcher(matcher, encoder=encoder).fit([r[:2] for r in rows], [r[2] for r in rows]).save(
            tmp_path / "m"
        )
        options += ["--matcher", "m"]
    asked = [(crop, ask) for crop in CROPS for ask in ASKS]
    questions = [f"{crop}{ask}有什么讲究" for crop, ask in asked]
    assert not any(reply.answered for reply in base.ask_many(questions))
    assert run("cases", "fit", "b.db", *options, "--json").json["ask_precision"] >= 0.95
    replies = base.ask_many(questions)
    given = [
        (r.case_id, "".join(topic)) for r, topic in zip(replies, asked, strict=True) if r.answered
    ]
    assert len(given) >= 24
    assert all(found == expected for found, expected in given)
    assert base.search(questions[0], 1)[0].id == "苹果施肥"


def test_too_few_pairs_keep_the_cautious_default(base, caplog):
    pairs = [(*pair, label) for pair, label in zip(*question_pairs(20), strict=True)]
    assert "ask_precision" not in base.fit(pairs=pairs)
    assert base.ask("苹果如何施肥").answered
    assert not base.ask("草莓如何施肥").answered


def test_accurate_search_follows_changes_and_filters(base, encoder, tmp_path):
    base.fit("accurate", encoder=encoder)
    with CaseBase.open(tmp_path / "b.db") as other:
        other.add({"id": "new", "text": "草莓怎么储存", "作物": "草莓"})
        other.remove("苹果施肥")
    hit = base.search("草莓怎么储存")[0]
    assert (hit.id, hit.explanation["cosine"]) == ("new", pytest.approx(1))
    assert (
        len({hit.id for hit in base.search("苹果怎么施肥", 500)} - {"苹果施肥"}) == len(base) == 48
    )
    assert [hit.id for hit in base.search("苹果怎么施肥", where={"作物": "草莓"})] == ["new"]
    assert base.search_many(["", "怎么"], where={"作物": "无"}) == [[], []]


def test_long_cases_lean_on_words(base, encoder):
    short = base.fit("accurate", encoder=encoder)["encoder_weight"]
    base.add(f"{number}号线路跳闸，" * 30 for number in range(100))
    assert base.fit("accurate", encoder=encoder)["encoder_weight"] < short


def test_vectors_from_another_encoder_are_refused(base, run, encoder, make_encoder, tmp_path):
    base.fit("accurate", encoder=make_encoder(num_hidden_layers=1))
    with closing(sqlite3.connect(tmp_path / "b.db")) as raw:
        foreign = raw.execute("SELECT data FROM codes").fetchone()
        base.fit("accurate", encoder=encoder)
        with raw:
            raw.execute("UPDATE codes SET data = ? WHERE serial = 1", foreign)
    run("search", "b.db", "苹果").refused("another encoder", "cases fit")
    base.fit()
    assert base.search("苹果")


def test_a_bare_fit_keeps_the_pairs_the_precision_and_the_encoder(base, encoder, run):
    questions = [f"{crop}{ask}有什么讲究" for crop in CROPS for ask in ASKS]
    base.fit("accurate", pairs=near_misses()[:40], encoder=encoder)
    scores = [hit.score for hit in base.search(questions[0])]
    base.fit()
    assert [hit.score for hit in base.search(questions[0])] == scores

    first = base.fit("fast", pairs=near_misses(), precision=0.9)
    answers = [reply.case_id for reply in base.ask_many(questions)]
    assert sum(map(bool, answers)) >= 24
    assert run("cases", "fit", "b.db", "--json").json["ask_threshold"] == first["ask_threshold"]
    assert ([r.case_id for r in base.ask_many(questions)], base.outlook()["asked"]) == (
        answers,
        0.9,
    )
    base.mark("苹果咋上肥", "苹果施肥", True)
    assert base.fit()["held_out_pairs"] == first["held_out_pairs"] + 1
    run("cases", "fit", "b.db", "--fresh")
    assert not any(reply.answered for reply in base.ask_many(questions))
