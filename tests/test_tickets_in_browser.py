"""Tickets, sheets and review in Chromium."""

import openpyxl
import pytest
from browsing import MARKUP
from conftest import write_csv
from servers import CASES, serving

from gongdan import CaseBase

pytestmark = pytest.mark.browser


@pytest.fixture
def server(model, tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add([*CASES, {"id": "X", "text": MARKUP, "answer": MARKUP, "区县": MARKUP}])
    with serving("--classifier", model, "--cases", tmp_path / "b.db") as client:
        yield client


@pytest.fixture
def page(visit, server):
    return visit(server, "ticket")


def test_a_pasted_ticket(page, expect, server):
    page.get_by_label("工单内容").fill("家里停电怎么办")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#category .figure")).to_have_text("停电")
    expect(page.locator("#category mark").first).to_contain_text("电")
    expect(page.locator("#reply")).to_contain_text("先查空气开关")
    expect(page.locator("#similar")).to_contain_text("检查楼道总闸")
    page.get_by_text("更正…").click()
    page.get_by_role("option", name="报装").click()
    expect(page.get_by_role("status")).to_contain_text("已更正为：报装")
    assert server.get("/corrections").json()["items"][0]["label"] == ["报装"]

    page.get_by_text("English").click()
    page.get_by_label("Ticket").fill(MARKUP)
    page.get_by_text("Analyse").click()
    expect(page.locator("#category")).to_contain_text("Needs review: contains 触电")
    expect(page.locator("#similar .answer").first).to_have_text(MARKUP)


def test_an_uploaded_sheet(page, expect, tmp_path):
    texts = ["家里停电，请处理"] * 3 + [MARKUP] * 2 + ["电费太高，账单不对"]
    rows = [(text, f"东区第{n}供电所的值班员") for n, text in enumerate(texts)]
    page.get_by_role("link", name="批量分派").click()
    page.locator("[type=file]").set_input_files(
        write_csv(tmp_path / "t.csv", ["来电内容", "回访内容"], rows)
    )
    expect(page.locator("progress")).to_be_visible()
    page.get_by_role("button", name="来电内容").click()
    expect(page.locator("#repeats .item")).to_have_text(["家里停电，请处理× 3", f"{MARKUP}× 2"])
    expect(page.locator("#counts")).to_contain_text("停电")
    with page.expect_download() as download:
        page.get_by_text("下载结果").click()
    with download.value.path().open("rb") as file:
        routed = list(openpyxl.load_workbook(file).active.values)
    assert (len(routed), routed[0][2], routed[6][2]) == (7, "predicted", "电费")


def test_review_by_keyboard(page, expect, server):
    texts = ["家里停电有人触电", MARKUP, "床前明月光", "电费太高，E03"]
    for text in texts:
        server.post("/triage", json={"text": text})
    page.get_by_role("link", name="人工复核").click()
    for keys, text in [
        ([], texts[0]),
        (["Enter"], texts[1]),
        (["Delete"], texts[2]),
        (["Control+z"], texts[2]),  # the dismissed ticket comes back at the end
        (["ArrowRight"], texts[3]),
        (["ArrowDown", "Enter"], texts[1]),
    ]:
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#ticket .large")).to_have_text(text)
        page.wait_for_timeout(300)
    page.keyboard.insert_text("报")
    page.keyboard.press("Enter")
    expect(page.locator("#ticket .large")).to_have_text(texts[2])
    decided = [(one["text"], *one["label"]) for one in server.get("/corrections").json()["items"]]
    assert decided == [(texts[0], "停电"), (texts[3], "停电"), (MARKUP, "报装")]
