"""A desk's day in Chromium: sheets, review by two people, finding a ticket, and the overview."""

import shutil

import openpyxl
import pytest
from browsing import MARKUP
from conftest import tickets, write_csv
from servers import CASES, serving
from ticket_desks import ALSO_UNSURE, DANGEROUS, SURE, UNSURE

from gongdan import CaseBase

pytestmark = pytest.mark.browser


@pytest.fixture
def server(model, tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add([*CASES, {"id": "X", "text": MARKUP, "answer": MARKUP, "区县": MARKUP}])
    with serving("--classifier", model, "--cases", tmp_path / "b.db") as client:
        yield client


def send(server, *texts):
    for id, text in enumerate(texts):
        server.post("/tickets", json={"id": id, "text": text}).raise_for_status()


def standing(server):
    return {
        t["id"]: t["label"] or t["status"]
        for t in server.get("/tickets").json()["items"]
        if t["decided_at"]
    }


def upload(page, path):
    page.locator("[type=file]").set_input_files(path)
    page.get_by_role("button", name="开始分派").wait_for()


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label, exact=True).click()
    with download.value.path().open("rb") as file:
        return {sheet.title: [*sheet.values] for sheet in openpyxl.load_workbook(file)}


def test_a_pasted_ticket(visit, expect, server):
    page = visit(server, "ticket")
    page.get_by_label("工单内容").fill("家里停电怎么办")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#category .figure")).to_have_text("停电")
    expect(page.locator("#category mark").first).to_contain_text("电")
    expect(page.locator("#reply")).to_contain_text("先查空气开关")
    expect(page.locator("#similar")).to_contain_text("检查楼道总闸")
    page.get_by_text("更正…").click()
    page.locator("#categories").get_by_text("报装").click()
    expect(page.get_by_role("status")).to_contain_text("已更正为：报装")
    expect(page.locator("#category .figure")).to_have_text("报装")

    page.get_by_text("English").click()
    expect(page.locator("#category")).to_contain_text("报装Decided by a person")
    page.get_by_label("Ticket").fill(MARKUP)
    page.get_by_text("Analyse").click()
    expect(page.locator("#category .tag.bad")).to_contain_text("触电")
    expect(page.locator("#similar .answer").first).to_have_text(MARKUP)
    page.get_by_role("link", name="Review").click()
    expect(page.locator("#ticket .large")).to_have_text(MARKUP)


def test_a_sheet_from_upload_to_download_across_a_restart(visit, expect, model, tmp_path):
    folder, texts = shutil.copytree(model, tmp_path / "m"), [SURE] * 3 + [MARKUP] * 2 + [UNSURE]
    rows = [(f"G{n}", text, "", "东区") for n, text in enumerate(texts)]
    sheet = write_csv(tmp_path / "今日.csv", ["工单编号", "内容", "内容", "区县"], rows)
    with serving("--classifier", folder) as server:
        page = visit(server, "batches")
        upload(page, sheet)
        page.get_by_role("checkbox").nth(1).check()
        page.get_by_role("button", name="开始分派").dblclick()
        page.get_by_text("停止").wait_for()
        page.reload()
        expect(page.locator("#repeats .item")).to_have_text([f"{SURE}× 3", f"{MARKUP}× 2"])
        page.get_by_role("button", name="去复核").click()
        expect(page.locator("#ticket")).to_contain_text("区县: 东区")
        page.get_by_label("先在这里选第二个类别").select_option("电费")
        page.keyboard.insert_text("报")
        page.keyboard.press("Enter")
        expect(page.locator("#ticket .large")).to_have_text(UNSURE)
    with serving("--classifier", folder) as server:
        page = visit(server, "batches")
        ((names, *written),) = downloaded(page, "下载结果").values()
        assert [row[names.index("分派类别")] for row in written] == ["停电"] * 3 + ["报装"] * 2 + [
            None
        ]
        split = downloaded(page, "按部门分表下载")
        assert {k: len(v) - 1 for k, v in split.items()} == {
            "停电": 3,
            "报装": 2,
            "电费": 2,
            "待复核": 1,
        }
        upload(page, sheet)
        page.get_by_role("checkbox").nth(1).check()
        page.get_by_role("button", name="开始分派").click()
        expect(page.get_by_role("status")).to_contain_text("已经上传过")
        page.get_by_role("button", name="撤回本批").click()
        page.get_by_role("dialog").get_by_role("button", name="撤回本批").click()
        expect(page.locator("#batches")).to_have_count(0)
        assert server.get("/status").json()["review"] == 0


def test_review_by_keyboard(visit, expect, server):
    texts = [UNSURE, ALSO_UNSURE, "举头望明月", "低头思故乡", DANGEROUS]
    send(server, *texts)
    page = visit(server, "review")
    shown = page.locator("#ticket .large")
    for keys, at in [
        ([], 4),
        (["Enter"], 0),
        (["ArrowRight"], 1),
        (["Delete"], 2),
        (["Control+z"], 1),
        (["Control+z"], 4),
    ]:
        for key in keys:
            page.keyboard.press(key)
        expect(shown).to_have_text(texts[at])
        page.wait_for_timeout(300)
    assert standing(server) == {}

    for _ in range(8):  # held down
        page.keyboard.down("Enter")
        page.wait_for_timeout(100)
    page.keyboard.up("Enter")
    expect(shown).to_have_text(texts[1])
    typing = page.context.new_cdp_session(page)
    typing.send("Input.imeSetComposition", {"text": "bao", "selectionStart": 3, "selectionEnd": 3})
    for key in ("Enter", "Delete", "ArrowRight"):
        typing.send(
            "Input.dispatchKeyEvent",
            {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229},
        )
    typing.send("Input.insertText", {"text": "报"})
    page.get_by_text("English").click()
    expect(page.get_by_label("Type to find")).to_have_value("报")
    expect(shown).to_have_text(texts[1])
    assert standing(server) == {"4": "停电"}


def test_two_analysts_and_changing_a_decision(visit, expect, server):
    send(server, UNSURE, ALSO_UNSURE, "举头望明月")
    one = visit(server, "review")
    expect(one.locator("#ticket .large")).to_have_text(UNSURE)
    other = visit(server, "review")
    expect(other.locator("#ticket .large")).to_have_text(ALSO_UNSURE)
    one.locator("#categories").get_by_text("电费").click(click_count=2, delay=150)
    expect(one.locator("#ticket .large")).to_have_text("举头望明月")

    one.get_by_role("link", name="查找工单").click()
    one.get_by_label("工单编号，或").fill("地上霜")
    one.keyboard.press("Enter")
    expect(one.locator("#tickets .item")).to_have_count(1)
    one.get_by_text("修改…").click()
    one.locator("#categories").get_by_text("报装").click()
    expect(one.locator("#tickets .item")).to_contain_text("已复核报装")
    other.locator("#categories").get_by_text("停电").click()
    expect(other.get_by_role("status")).to_contain_text("别人刚刚把这条工单定为“报装”")
    expect(other.locator("#ticket .large")).to_have_text("举头望明月")
    assert standing(server) == {"0": "电费", "1": "报装"}


def test_the_overview_shows_the_checks_and_why_less_is_routed(visit, expect, server, tmp_path):
    page = visit(server, "batches")
    upload(page, write_csv(tmp_path / "t.csv", ["内容"], zip(tickets(600)[0])))
    page.get_by_role("button", name="开始分派").click()
    page.locator("#batch").wait_for()
    page.get_by_role("link", name="今日概览").click()
    expect(page.locator("#today .figure").first).to_have_text("600")
    page.get_by_text("去抽查").click()
    expect(page.locator("#ticket")).to_contain_text("抽查：已自动分派")
    for ticket in server.post("/ticket-list", json={"status": "checking"}).json()["items"]:
        server.post(f"/tickets/{ticket['id']}/decision", json={"label": "停电"})
    page.get_by_role("link", name="今日概览").click()
    expect(page.locator(".notice.short")).to_contain_text("明显低于要求的 95%")
    expect(page.locator("#precision")).to_contain_text("当前模型最近被抽查")
