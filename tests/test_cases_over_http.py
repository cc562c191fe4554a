"""Several people keep one case base and its questions, over HTTP."""

import pytest
from desks import ended, quick_jobs  # noqa: F401
from servers import CASES, eventually
from test_accounts import bearer, client_for, staff

from gongdan import CaseBase, Desk

PERSONAL = "张先生您好，已回电13800000001，疑问请拨95598。"


@pytest.fixture
def desk(location, quick_jobs):  # noqa: F811
    with CaseBase.open(location) as base:
        base.add(CASES)
    return Desk(cases=location)


@pytest.fixture
def client(desk):
    with client_for(desk) as opened:
        yield opened


def post(client, path, status=200, **body):
    response = client.post(path, json=body)
    assert response.status_code == status, response.text
    return response.json()


def answers(client):
    return {case["id"]: case["answer"] for case in client.get("/cases").json()["cases"]}


def waiting(client):
    return [question["text"] for question in client.get("/questions").json()["items"]]


def queue(client, *texts):
    post(client, "/ask/batch", texts=texts)
    eventually(lambda: waiting(client) == [*texts])


def test_a_stale_edit_is_refused_with_both_texts(client):
    read = {"text": "电费太高", "version": client.get("/cases/B1").json()["version"]}
    assert client.put("/cases/B1", json=read | {"answer": "甲的"}).json()["updated"] == 1
    assert client.put("/cases/B1", json=read | {"answer": "甲的"}).json()["unchanged"] == 1
    refused = client.put("/cases/B1", json=read | {"answer": "乙的"})
    conflict = refused.json()
    assert (refused.status_code, conflict["code"]) == (409, "editing.edited")
    assert [conflict[side]["answer"] for side in ("yours", "stored")] == ["乙的", "甲的"]
    post(client, "/cases/remove", 409, ids=["A/1", "B1"], versions={"B1": read["version"]})
    assert client.delete(f"/cases/B1?version={read['version']}").status_code == 409

    for _ in range(2):
        both = post(client, "/cases", id="B1", **read, answer="乙的", keep_both=True)
    assert (both["ids"], both["unchanged"]) == (["B1-2"], 1)
    assert client.put("/cases/B1", json={"text": "电费太高", "answer": "程序的"}).is_success
    assert [answers(client)[key] for key in ("B1", "B1-2")] == ["程序的", "乙的"]

    client.delete("/cases/B1").raise_for_status()
    assert post(client, "/cases", 409, id="B1", **read)["stored"] is None
    assert client.put("/cases/B1", json={"text": "电费太高"}).status_code == 404
    assert post(client, "/cases", id="B1", **read, keep_both=True)["ids"] == ["B1"]


def test_the_first_wording_does_not_overwrite_its_edit(client):
    (case_id,) = post(client, "/cases", text="路灯不亮", answer="换灯泡")["ids"]
    post(client, "/cases", id=case_id, text="路灯不亮", answer="先查时控开关")
    conflict = post(client, "/cases", 409, text="路灯不亮", answer="换灯泡")
    assert conflict["stored"]["answer"] == answers(client)[case_id] == "先查时控开关"


def test_like_questions_are_settled_and_undone_together(client):
    queue(client, "电表倒转", "如何过户", "请问怎么过户", "电价为啥这么高")
    groups = client.get("/questions/groups").json()["items"]
    texts = [question["text"] for question in groups[0]["questions"]]
    assert (len(groups), texts) == (3, ["如何过户", "请问怎么过户"])
    saved = post(client, "/questions/answer", texts=texts, answer="带房产证")
    post(client, "/questions/file", texts=["电价为啥这么高"], case_id="B1")
    assert (saved["added"], waiting(client)) == (2, ["电表倒转"])
    assert post(client, "/ask", text="电价为啥这么高")["answer"] == "核对阶梯电价"

    post(client, f"/history/{saved['change']}/undo")
    post(client, f"/history/{saved['change']}/undo", 409)
    assert (len(answers(client)), len(waiting(client))) == (4, 3)
    dismissed = post(client, "/questions/dismiss", texts=texts)["change"]
    assert post(client, "/questions/dismiss", text="如何过户")["change"] is None
    assert (client.get("/history").json()[0]["number"], waiting(client)) == (
        dismissed,
        ["电表倒转"],
    )


def test_a_second_answer_is_a_conflict_until_it_is_meant(client):
    queue(client, "如何过户", "请问怎么过户")
    post(client, "/questions/answer", texts=["请问怎么过户"], answer="甲的", wording="过户手续")
    mine = {"texts": ["如何过户", "请问怎么过户"], "answer": "乙的"}
    conflict = post(client, "/questions/answer", 409, **mine)
    assert (conflict["stored"]["answer"], waiting(client)) == ("甲的", ["如何过户"])
    post(client, "/questions/file", 409, texts=["请问怎么过户"], case_id="B1")
    post(client, "/questions/answer", 409, **mine, instead_of="更早的")
    saved = post(client, "/questions/answer", **mine, instead_of="甲的")
    assert [answers(client)[key] for key in saved["ids"]] == ["乙的", "乙的"]
    assert "甲的" not in answers(client).values()
    post(client, "/questions/answer", 422, texts=["电表倒转"], answer=" ")


def test_an_answer_can_be_changed_for_all_its_wordings(client):
    (other,) = post(client, "/questions/file", texts=["电价为啥这么高"], case_id="B1")["ids"]
    case = post(client, "/cases/details", id="B1")
    edit = {"id": "B1", "text": case["text"], "version": case["version"], "all_wordings": True}
    assert case["wordings"] == post(client, "/cases", **edit, answer="新电价")["updated"] == 2
    assert {key for key, answer in answers(client).items() if answer == "新电价"} == {"B1", other}
    post(client, "/cases", 409, **edit, answer="过时的修改")


def test_filters_take_part_of_a_value_and_marks_show(client):
    def found(**body):
        result = post(client, "/cases/search", **{"text": "停电"} | body)
        return [[(case["id"], case["mark"]) for case in cases] for cases in result.values()]

    assert post(client, "/cases/values", column="区县")[0] == {"value": "东区", "cases": 2}
    totals = [post(client, "/cases/browse", containing={"区县": p})["total"] for p in "区西南"]
    assert totals == [3, 1, 0]
    assert found(containing={"区县": "西"}) == [[("A/2", None)], []]
    post(client, "/marks", query="停电", case_id="A/2", right=False)
    assert found(k=1) == [[("A/1", None)], [("A/2", False)]]
    assert post(client, "/cases/details", id="A/2", query="停电！")["mark"] is False
    post(client, "/marks", query="停电", case_id="A/2", right=None)
    assert (found()[1], found(text="？？")) == ([], [[], []])
    far = "珠穆朗玛峰的海拔高度"
    assert (found(text=far)[0], bool(found(text=far, weak=True)[0])) == ([], True)


def test_a_reply_is_masked_until_approved(client):
    post(client, "/cases", id="P", text="小区的路灯不亮", answer=PERSONAL)
    post(client, "/cases", text="路灯不亮", answer="您好！已转交相关部门处理。")
    draft = post(client, "/questions/draft", text="路灯不亮好几天了")
    assert (draft["precedent"]["id"], "1380" in draft["text"]) == ("P", False)
    assert post(client, "/ask", text="小区的路灯不亮")["answer"] == draft["text"]
    post(client, "/cases/approve", id="P")
    assert post(client, "/ask", text="小区的路灯不亮", precision=0.9)["answer"] == PERSONAL
    assert client.get("/questions/outlook?precision=0.9").json()["asked"] == 0.9
    post(client, "/ask", 422, text="停电", precision=95)


def test_precision_reaches_the_base(client, monkeypatch):
    aims, ask_many = [], CaseBase.ask_many

    def noting(base, texts, **options):
        aims.append(options["precision"])
        return ask_many(base, texts, **options)

    monkeypatch.setattr(CaseBase, "ask_many", noting)
    post(client, "/ask", text="电费太高", precision=0.8)
    post(client, "/ask/batch", texts=["电费太高"], precision=0.7)
    post(client, "/questions/look-up", text="电费太高", precision=0.6)
    assert aims == [0.8, 0.7, 0.6]


def test_an_audit_is_worked_off(client, desk):
    rivals = [("B2", "电费太高！", "检查电表"), ("A/3", "整栋楼停电。", "检查楼道总闸")]
    cases = [dict(zip(("id", "text", "answer"), case, strict=True)) for case in rivals]
    post(client, "/cases/batch", cases=cases)
    assert client.get("/audit").json()["time"] is None
    ended(desk.jobs.get(post(client, "/audit")["id"]))
    groups = client.get("/audit").json()["items"]
    assert [group["kind"] for group in groups] == ["conflict", "merge"]
    conflict, repeat = ({case["id"]: case["version"] for case in g["cases"]} for g in groups)
    reply = post(client, "/questions/look-up", text="电费太高")
    assert {case["id"]: case["version"] for case in reply["conflict"]} == conflict
    eventually(lambda: waiting(client))

    post(client, "/audit/merge", 409, versions=conflict | {"B1": "stale"}, keep="B2")
    merged = post(client, "/audit/merge", versions=conflict, keep="B2", answer="两样都查")
    assert (post(client, "/ask", text="电费太高")["answer"], waiting(client)) == ("两样都查", [])
    post(client, "/audit/keep", versions=repeat)
    assert client.get("/audit").json()["total"] == 0
    post(client, f"/history/{merged['change']}/undo")
    assert [{c["id"] for c in g["cases"]} for g in client.get("/audit").json()["items"]] == [
        {"B1", "B2"}
    ]


def test_an_analyst_cannot_take_back_or_repeat_an_import(desk):
    many = [{"id": str(number), "text": f"第{number}号故障"} for number in range(150)]
    ids = [case["id"] for case in many]
    with client_for(desk, token="sesame") as client:
        desk.accounts.add("甲", "a long password", "admin")
        signed_in = post(client, "/sign-in", name="甲", password="a long password")
        client.headers.update(bearer(signed_in["token"]))
        admin, analyst = staff(client)
        imported = post(client, "/cases/batch", cases=many)["change"]

        client.headers.update(analyst)
        assert client.get("/history").json()[0]["needs_admin"]
        post(client, f"/history/{imported}/undo", 403)
        post(client, "/cases/remove", 403, ids=ids)
        post(client, "/cases/erase", 403, ids=["B1"])
        own = post(client, "/cases/remove", ids=["A/1", "A/2"])["change"]
        post(client, f"/history/{own}/undo")

        client.headers.update(bearer("sesame"))
        undone = post(client, f"/history/{imported}/undo")["change"]
        assert client.post(f"/history/{undone}/undo", headers=analyst).status_code == 403
        post(client, f"/history/{undone}/undo")
        assert post(client, "/cases/remove", ids=ids)["removed"] == len(ids)
        post(client, "/cases/erase", 403, ids=["B1"])

        client.headers.update(admin)
        assert post(client, "/cases/erase", ids=["B1"]) == {"erased": 1}
        history = client.get("/history").json()
    assert (history[0]["action"], history[0]["who"]) == ("erase", "主管")
    assert "电费太高" not in str(history)


def test_a_new_desk_has_empty_lists_and_erasing_drops_its_exports(tmp_path, quick_jobs):  # noqa: F811
    with client_for(desk := Desk(tmp_path / "desk")) as client:
        assert [client.get(p).json()["total"] for p in ("/questions/groups", "/audit")] == [0, 0]
        assert post(client, "/questions/look-up", text="如何过户")["waits"]
        post(client, "/cases", id="P", text="路灯不亮", answer=PERSONAL)
        export = ended(desk.jobs.get(post(client, "/upkeep/cases/export", format="csv")["id"]))
        assert "1380" in client.get(f"/jobs/{export.id}/file").text
        post(client, "/cases/erase", ids=["P"])
    files = [path for path in (tmp_path / "desk").rglob("*") if path.is_file()]
    assert files and not [path for path in files if b"13800000001" in path.read_bytes()]
