"""Cases, questions and history in Chromium."""

import pytest
from browsing import MARKUP
from servers import CASES, eventually, serving

from gongdan import CaseBase

pytestmark = pytest.mark.browser

CAUSE = "熔断器长期过载，" * 8 + "最终烧断"
COMPLAINT = "我们村口的路灯坏了两个月了，晚上出行很不安全，老人摔倒过好几次，向村里反映也没有人管。"
LAMP = {
    "id": "L1",
    "text": "小区路灯坏了一个月，晚上出行很不安全",
    "answer": "张先生您好，电缆已修复，已回电13800000001。",
    "原因": CAUSE,
}


@pytest.fixture
def server(tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add([*CASES, {"id": "X", "text": MARKUP, "answer": MARKUP, "区县": MARKUP}])
        base.add(LAMP)
    with serving("--cases", tmp_path / "b.db") as client:
        yield client


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def item(page, text):
    return page.locator("main .item").filter(has_text=text).first


def edit(page, text, answer):
    press(item(page, text), "编辑")
    page.get_by_label("处理办法或答复").fill(answer)


def choose(page, choice):
    page.get_by_label(choice).check()
    press(page, "确定")


def ask(page, text):
    page.get_by_label("问题", exact=True).fill(text)
    page.keyboard.press("Enter")


def answers(server):
    return {case["id"]: case["answer"] for case in server.get("/cases").json()["cases"]}


def queue(server, *texts):
    server.post("/ask/batch", json={"texts": texts}).raise_for_status()
    eventually(lambda: server.get("/questions").json()["total"] == len(texts))


def test_an_engineers_day(visit, expect, server):
    page = visit(server, "cases")
    items, toast = page.locator("#cases .item"), page.locator("#toast")
    expect(items).to_have_count(5)
    expect(item(page, "路灯")).to_contain_text(CAUSE)
    page.get_by_label("搜索").fill("珠穆朗玛峰海拔高度究竟是多少米呢谁知道准确数据请告诉我")
    page.keyboard.press("Enter")
    expect(page.locator("#cases")).to_contain_text("没有相关的案例")
    press(page, "仍要看看沾边的案例")
    expect(items.first).to_contain_text("电费太高")

    page.get_by_label("搜索").fill("停电")
    page.get_by_label("筛选列").select_option("区县")
    page.get_by_label("筛选值").fill("西")
    expect(page.locator("#filter-values option")).to_have_count(1)
    expect(page.locator("#filter-values option")).to_have_attribute("value", "西区")
    page.get_by_label("筛选值").press("Enter")
    expect(items).to_have_count(1)
    expect(items).to_contain_text("整栋楼停电")
    press(page, "✗ 不对")
    expect(page.locator(".rejected [aria-pressed=true]")).to_have_text("✗ 不对")
    page.reload()
    press(page.locator(".rejected"), "✗ 不对")
    expect(page.locator(".rejected")).to_have_count(0)
    press(page, "✓ 有用")
    expect(page.get_by_text("✓ 有用")).to_have_attribute("aria-pressed", "true")
    press(toast, "撤销")
    expect(page.get_by_text("✓ 有用")).to_have_attribute("aria-pressed", "false")

    edit(page, "整栋楼", "更换熔断器")
    page.keyboard.press("Escape")
    press(page, "English")
    press(page, "Go on editing")
    expect(page.get_by_label("Fix or answer")).to_have_value("更换熔断器")
    press(page, "Save")
    expect(items).to_contain_text("更换熔断器")
    expect(page.get_by_text("Not saved yet")).to_have_count(0)
    press(page, "中文")

    page.get_by_text("区县 包含 西").click()
    page.get_by_label("搜索").fill("")
    expect(items).to_have_count(5)
    items.first.get_by_role("button", name="删除", exact=True).dblclick(delay=150)
    expect(items).to_have_count(4)
    toast.get_by_role("button").dblclick(delay=150)
    expect(items).to_have_count(5)
    actions = [change["action"] for change in server.get("/history?limit=3").json()]
    assert actions == ["undo 8", "remove", "update"]

    page.get_by_role("link", name="修改记录").click()
    expect(item(page, "删除案例")).to_contain_text("已撤销（见 #9）")
    expect(item(page, "修改案例")).to_contain_text("原为检查楼道总闸改为更换熔断器")
    press(item(page, "撤销 #8"), "恢复")
    press(item(page, "删除案例"), "彻底删除")
    page.get_by_label("我知道").check()
    press(page.locator("dialog"), "彻底删除")
    expect(page.locator("#history .item").first).to_contain_text("不可撤销")
    expect(page.locator("#history")).not_to_contain_text("更换熔断器")


def test_two_editors_lose_nothing(visit, expect, server):
    one, other = visit(server, "cases"), visit(server, "cases")

    def meet(mine, theirs):
        edit(one, "电费太高", mine)
        edit(other, "电费太高", theirs)
        other.get_by_label("区县").fill(f"{theirs}区")
        press(other, "保存")
        expect(other.locator("dialog")).to_have_count(0)
        press(one, "保存")
        expect(one.locator(".side")).to_contain_text([mine, theirs])

    meet("甲一", "乙一")
    one.keyboard.press("Escape")
    press(one, "继续编辑")
    press(one, "保存")
    choose(one, "改用我的")
    expect(item(one, "电费太高")).to_contain_text("甲一B1区县: 乙一区")

    meet("甲二", "乙二")
    choose(one, "对照两份内容")
    expect(one.locator(".side")).to_contain_text(["乙二"])
    one.get_by_label("处理办法或答复").fill("甲二；乙二")
    press(one, "保存")
    expect(item(one, "电费太高")).to_contain_text("甲二；乙二")

    edit(one, "电费太高", "甲三")
    press(item(other, "电费太高"), "删除")
    expect(other.locator("#toast")).to_contain_text("别人刚刚修改了案例 B1")
    expect(item(other, "电费太高")).to_contain_text("甲二；乙二")
    press(item(other, "电费太高"), "删除")
    eventually(lambda: "B1" not in answers(server))
    press(one, "保存")
    choose(one, "恢复这条案例")
    expect(item(one, "电费太高")).to_contain_text("甲三")

    (first,) = server.post("/cases", json={"text": "电表倒转", "answer": "换表"}).json()["ids"]
    server.put(f"/cases/{first}", json={"text": "电表倒转", "answer": "先查接线"})
    press(one, "新增案例")
    one.get_by_label("问题或故障现象").fill("电表倒转")
    one.get_by_label("处理办法或答复").fill("换表")
    press(one, "保存")
    choose(one, "两份都留")
    expect(one.locator("#cases .item").filter(has_text="电表倒转")).to_have_count(2)
    expect(one.get_by_text("尚未保存")).to_have_count(0)

    one.get_by_role("link", name="矛盾与重复").click()
    press(one, "检查案例库")
    press(one, "合并成一条")
    press(one, "保存")
    expect(one.locator("main")).to_contain_text("没有等待处理的矛盾或重复")
    assert server.post("/ask", json={"text": "电表倒转"}).json()["answer"] == "先查接线\n换表"


def test_an_operators_day(visit, expect, server):
    queue(server, "电表倒转", "如何过户", "请问怎么过户", "电费怎么这么高", "发票丢了", "停气了")
    page, other = visit(server, "questions"), visit(server, "questions")
    groups = page.locator("#waiting .waiting")
    expect(page.locator("#trust")).to_contain_text("只自动答复")
    expect(groups.first).to_contain_text("2 个相似的问题")
    groups.first.get_by_label("填写新答复").fill("带房产证")
    press(item(page, "电费怎么这么高").locator(".suggestion").first, "用这个答复")
    expect(groups).to_have_count(4)
    item(page, "发票丢了").get_by_role("button", name="忽略").dblclick(delay=150)
    expect(groups).to_have_count(3)
    item(page, "电表倒转").get_by_label("查找其他已有答复").fill("空气开关")
    press(item(page, "电表倒转").locator(".suggestion").last, "用这个答复")
    expect(groups).to_have_count(2)
    assert server.post("/ask", json={"text": "电表倒转"}).json()["answer"] == "先查空气开关"

    item(other, "过户").get_by_label("填写新答复").fill("去营业厅")
    press(item(other, "过户"), "保存答复")
    eventually(lambda: server.get("/questions").json()["total"] == 1)
    page.reload()
    press(page.locator(".unsaved"), "保存答复")
    expect(page.locator(".side")).to_contain_text(["带房产证", "去营业厅"])
    choose(page, "对照两份内容")
    press(page.locator(".unsaved"), "保存答复")
    expect(page.locator(".unsaved")).to_have_count(0)
    for text in ("如何过户", "请问怎么过户"):
        assert server.post("/ask", json={"text": text}).json()["answer"] == "去营业厅\n带房产证"

    ask(page, COMPLAINT)
    box = page.locator("#outcome").get_by_label("填写新答复")
    expect(box).to_have_value("您好，电缆已修复，已回电***********。")
    press(page.locator("#outcome"), "复制")
    page.get_by_label("问题", exact=True).fill("")
    page.keyboard.press("Control+V")
    expect(page.get_by_label("问题", exact=True)).to_have_value(box.input_value())
    box.fill("已派人抢修")
    box.press("Control+Enter")
    expect(page.locator("#reply")).to_contain_text("已派人抢修")

    ask(page, LAMP["text"])
    page.locator("#reply summary").click()
    press(page, "以后按原文答复")
    expect(page.locator("#reply .answer")).to_have_text(LAMP["answer"])
    press(page.locator("#toast"), "撤销")
    expect(page.locator("#reply .answer")).not_to_contain_text("1380")

    server.post("/cases", json={"id": "B2", "text": "电费太高！", "answer": "检查电表"})
    ask(page, "电费太高")
    press(page.locator("#outcome .case").filter(has_text="检查电表"), "只留这一条")
    expect(page.locator("#reply")).to_contain_text("检查电表")


def test_enter_within_an_input_method_asks_nothing(visit, expect, server):
    page = visit(server, "questions")
    box = page.get_by_label("问题", exact=True)
    box.fill("如何guohu")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    ask(page, "如何过户")
    eventually(lambda: server.get("/questions").json()["total"])
    expect(page.locator("#outcome")).to_contain_text("如何过户")
    assert [one["text"] for one in server.get("/questions").json()["items"]] == ["如何过户"]


def test_history_words_every_change(visit, expect, model, tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add(CASES)
        with base.database.writing() as writer:
            writer.journal.record("unheard of", writer.journal.put("new kind", {"k": {"a": 1}}), 1)
    stores = "--cases", tmp_path / "b.db", "--corrections", tmp_path / "c.db"
    with serving("--classifier", model, *stores) as server:
        label = server.get("/status").json()["categories"][0]
        server.post("/tickets", json={"id": "T1", "text": "灯不亮"}).raise_for_status()
        server.post("/tickets/T1/decision", json={"label": label}).raise_for_status()
        page = visit(server, "history")
        expect(page.locator("#history > .item")).to_contain_text(["unheard of", "共 3 条"])
        press(page, "更正")
        expect(page.locator("#history .field")).to_contain_text([f"→ {label}"])
        expect(page.locator("#history .field")).to_have_count(1)
        press(page, "撤销")
        expect(page.locator("#history")).to_contain_text("撤销 #1")
        status = server.get("/status").json()
        assert (status["corrections"], status["cases"]) == (0, len(CASES))
