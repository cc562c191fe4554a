"""What `ask` learns from a base's own wordings, and the operator's work around it."""

import random

import pytest
from conftest import ASKS, CROPS, WORDINGS, read_csv, write_csv

from gongdan import CaseBase, GongdanError
from gongdan.cases import responder
from gongdan.cases.reply_masking import without_personal_details
from gongdan.desk.feedback import Feedback
from gongdan.messages import Language
from gongdan.store.journal import QUESTION

TOPICS = [(crop, ask) for crop in CROPS[:6] for ask in ASKS]
NEW_WORDING = "求教{}{}的窍门"
REMARKS = ["", "，新手", "，家里种的", "，大棚里的", "，第一年种", "，着急"]


@pytest.fixture
def base(tmp_path):
    with CaseBase.open(tmp_path / "b.db") as opened:
        yield opened


def several_wordings(topics):
    rng = random.Random(0)
    return [
        {"text": wording.format(*topic) + rng.choice(REMARKS), "answer": f"答{TOPICS.index(topic)}"}
        for topic in topics
        for wording in rng.sample(WORDINGS, 4)
    ]


def test_wordings_that_share_an_answer_teach_it_new_ones(base):
    asked = [NEW_WORDING.format(*topic) for topic in TOPICS]
    base.add(several_wordings(TOPICS)[::4])
    assert base.outlook()["learned_from"] is None
    assert not any(reply.answered for reply in base.ask_many(asked, precision=0.8))

    base.add(several_wordings(TOPICS))
    assert base.outlook(0.8)["learned_from"] == "wordings"
    given = {n: r.answer for n, r in enumerate(base.ask_many(asked, precision=0.8)) if r.answered}
    assert len(given) > len(TOPICS) / 2
    assert all(answer == f"答{n}" for n, answer in given.items())
    assert sum(r.answered for r in base.ask_many(asked, precision=0.999)) < len(given)

    near_misses = [
        wording.format(crop, ask) for crop in CROPS[6:] for ask in ASKS for wording in WORDINGS[:3]
    ]
    assert not any(reply.answered for reply in base.ask_many(near_misses, precision=0.9))
    assert not base.ask("苹果不能施肥有什么讲究", precision=0.8).answered


def test_suggestions_are_distinct_answers_with_the_right_one_first(base, run):
    base.add(several_wordings(TOPICS))
    reply = base.ask(NEW_WORDING.format(*TOPICS[7]), precision=0.9999)
    assert reply.suggestions[0].answer == "答7"
    assert len({hit.answer for hit in reply.suggestions}) == 3
    assert "rehearsal" in run("ask", "b.db", "苹果怎么施肥", "--precision", "0.9").out
    run("ask", "b.db", "苹果怎么施肥", "--precision", "90").refused("between 0 and 1")


def test_one_more_case_counts_at_once_without_another_rehearsal(base, monkeypatch):
    base.add(several_wordings(TOPICS))
    rehearsals, rehearse = [], responder.rehearse
    monkeypatch.setattr(responder, "rehearse", lambda a: rehearsals.append(a) or rehearse(a))
    assert not base.ask("草莓怎么育苗").answered
    base.add({"text": "草莓怎么育苗", "answer": "用匍匐茎"})
    assert (base.ask("草莓如何育苗").answer, len(rehearsals)) == ("用匍匐茎", 1)
    base.add(f"问题{n}" for n in range(20))
    base.ask("草莓如何育苗")
    assert len(rehearsals) == 2


def test_a_template_counts_for_nothing(base):
    faults = ["楼道漏水", "电梯困人", "路灯损坏", "噪音扰民", "垃圾堆积", "井盖丢失"]
    base.add({"text": f"热线转来：{f}。请承办单位限期办结。", "answer": f"答{f}"} for f in faults)
    assert base.ask("楼道漏水").answer == "答楼道漏水"
    assert not base.ask("热线转来：楼道漏电。请承办单位限期办结。").answered


def test_a_large_base_lets_a_common_word_pass_unless_it_parts_two_answers(base):
    things = [chr(0x3400 + n) + chr(0x3900 + n) for n in range(500)]
    base.add({"text": f"{thing}患者饮食禁忌", "answer": f"甲{thing}"} for thing in things)
    base.add(
        {"text": f"{thing}{who}用药剂量", "answer": f"{who}{thing}"}
        for thing in things[:300]
        for who in ("", "儿童")
    )
    base.add({"text": "痛风饮食禁忌", "answer": "少吃海鲜"})
    assert base.ask("痛风患者饮食禁忌", precision=0.9).answer == "少吃海鲜"
    assert not base.ask("痛风患者饮食禁忌").answered
    assert not base.ask("痛风儿童饮食禁忌", precision=0.9).answered


def test_conflicts_are_shown_and_settled(base, run, tmp_path):
    base.add({"id": n, "text": "居民水价是多少", "answer": "3元", "区": "东"} for n in range(20))
    base.add({"id": "west", "text": "居民水价是多少？", "answer": "4元", "区": "西"})
    base.add(
        [
            {"id": "a", "text": "怎么过户", "answer": "带证件"},
            {"id": "b", "text": "如何过户", "answer": "带证件。"},
        ]
    )
    base.add(
        [
            {"id": "c", "text": "水表坏了", "answer": "报修"},
            {"id": "d", "text": "表不走字", "answer": "报修"},
        ]
    )
    reply = base.ask("请问居民水价是多少")
    assert reply.reason == "conflicting answers"
    assert "不一致" in reply.message.say(Language.CHINESE)
    assert {hit.answer for hit in reply.suggestions} == {"3元", "4元"}
    assert base.ask("居民水价是多少", where={"区": "西"}).answer == "4元"
    assert [(group.kind, len(group.cases)) for group in base.audit()] == [
        ("conflict", 21),
        ("merge", 2),
    ]
    assert "Conflicts: 1" in run("cases", "audit", "b.db", "-o", "a.csv").out
    assert [row["id"] for row in read_csv(tmp_path / "a.csv") if row["kind"] == "merge"] == [
        "a",
        "b",
    ]
    assert base.column_values("区") == [("东", 20), ("西", 1)]
    base.remove("0")
    assert base.column_values("区", "东") == [("东", 19)]


def test_a_mark_acts_and_is_undone_at_once_for_everyone(base, tmp_path):
    base.add(
        [
            {"id": 1, "text": "水压太低", "answer": "甲"},
            {"id": 2, "text": "二次加压泵故障", "answer": "乙"},
        ]
    )
    with CaseBase.open(tmp_path / "b.db") as other:
        assert other.ask("水压太低").answer == "甲"
        wrong = base.mark("水压太低", "1", False)
        assert not other.ask("水压太低！").answered
        right = base.mark("水压太低", "2", True)
        assert [(hit.id, hit.mark) for hit in other.search("水压太低")] == [
            ("2", True),
            ("1", False),
        ]
        assert other.ask("水压太低").answer == "乙"
        assert other.search("水压低")[0].mark is None
        base.undo(right)
        base.undo(wrong)
        assert (other.ask("水压太低").answer, other.search("水压太低")[0].mark) == ("甲", None)
        base.mark("楼上没气", "2", True)
        assert other.search("楼上没气")[0].id == "2"
        base.mark("楼上没气", "2", None)
        assert other.search("楼上没气") == []


@pytest.mark.parametrize(
    ("reply", "private"),
    [
        ("王建国先生：您好！已处理。", "王"),
        ("尊敬的李女士，您好！已处理。", "李"),
        ("您好，赵先生，已处理。", "赵"),
        ("网友“A00085256” 您好！已处理。", "85256"),
        ("“UU008706” 您好！已处理。", "8706"),
        ("已处理，回访138 0013 8000。", "8000"),
        ("已处理，回访１３８００１３８０００。", "８０００"),
        ("身份证43010219900101123X已处理。", "1990"),
        ("户号：30125566已处理。", "3012"),
        ("6222 0212 3456 7890已处理。", "3456"),
        ("已处理，结果发至zhang88@qq.com。", "zhang"),
    ],
)
def test_the_first_caller_is_masked(reply, private):
    assert private not in without_personal_details(reply)
    assert "已处理" in without_personal_details(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "尊敬的用户，您好！请拨95598、400-810-8888或0731-88665544。",
        "2024-03-05至2024-03-08停电，补贴1200000元。",
        "报错0x80070005时，按GB/T 19001-2016检查S7-1200。",
        "请找经理：他负责。老师傅说先生产后检验。",
    ],
)
def test_what_is_public_stays(reply):
    assert without_personal_details(reply) == reply


def test_a_reply_is_masked_until_it_is_approved(base, run, tmp_path):
    stored = "请打抢修班手机13900001111。"
    base.add({"id": 1, "text": "夜里停水找谁，我的手机13700002222", "answer": stored})
    write_csv(tmp_path / "q.csv", ["text"], [["夜里停水找谁"], ["夜里停水"], ["夜里停气找谁"]])
    shown = run("ask", "b.db", "--queries", "q.csv", "-o", "o.csv").out + (
        tmp_path / "o.csv"
    ).read_text("utf-8")
    shown += "".join(
        run("ask", "b.db", q, *j).out
        for q in ("夜里停水找谁", "夜里停气找谁")
        for j in ([], ["--json"])
    )
    assert "1111" not in shown
    assert "2222" not in shown
    assert base.search("夜里停水")[0].answer == stored
    change = run("cases", "approve", "b.db", "1", "--json").json["change"]
    assert (base.ask("夜里停水找谁").answer, base.is_approved(base.get("1"))) == (stored, True)
    base.undo(change)
    assert base.ask("夜里停水找谁").masked
    base.approve("1")
    base.add({"id": 1, "text": "夜里停水找谁", "answer": "请打13900003333。"})
    assert base.ask("夜里停水找谁").masked


def test_a_draft_passes_over_forwarded_replies(base):
    complaint = "楼下烧烤店每晚营业到凌晨，油烟直排，噪音很大，多次反映无果"
    base.add(
        {"text": complaint, "answer": "网友：您好！您的留言已收悉，已转交城管局办理。2024年3月5日"}
    )
    useful = "已转交城管局，执法人员责令该店安装油烟净化器，并于晚上十点前停止露天经营。"
    base.add({"id": "good", "text": "烧烤店油烟扰民", "answer": f"刘先生您好，{useful}"})
    draft = base.draft(complaint)
    assert (draft.precedent.id, draft.text) == ("good", f"您好，{useful}")
    assert base.draft("公积金贷款") is None


def test_like_waiting_questions_are_filed_under_an_answer(base):
    base.add({"id": 1, "text": "怎么更名", "answer": "带房产证", "区": "东"})
    waiting = ["水费太高", "如何过户", "请问怎么过户，很着急", "怎么销户"]
    Feedback(base.database).queue(QUESTION, [{"text": text} for text in waiting])
    assert base.group_questions(waiting) == [[1, 2], [0], [3]]
    change = base.file_under("如何过户", "1").change
    assert base.ask("怎样过户", where={"区": "东"}).answer == "带房产证"
    assert Feedback(base.database).counts()[QUESTION] == 3
    base.undo(change)
    assert Feedback(base.database).counts()[QUESTION] == 4
    with pytest.raises(GongdanError, match="No case"):
        base.file_under("水费太高", "9")
