"""Cases, questions and history in Chromium."""

import pytest
from browsing import MARKUP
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


def test_keeping_the_base(page, expect, server):
    items = page.locator("#cases .item")
    page.get_by_role("link", name="案例库").click()
    expect(items).to_have_count(4)
    page.get_by_label("搜索").fill("停电")
    page.get_by_label("筛选值").fill("西区")
    page.keyboard.press("Enter")
    expect(items).to_have_count(1)
    page.get_by_text("✗ 不对").click()
    expect(page.get_by_text("✗ 不对")).to_have_attribute("aria-pressed", "true")
    page.get_by_text("编辑").click()
    page.get_by_label("处理办法或答复").fill("更换熔断器")
    page.get_by_text("保存", exact=True).click()
    expect(items).to_contain_text("更换熔断器")
    page.get_by_text("删除", exact=True).click()
    expect(items).to_have_count(0)
    page.get_by_text("撤销").click()
    expect(items).to_contain_text("更换熔断器")
    page.get_by_text("新增案例").click()
    page.get_by_label("问题或故障现象").fill("路灯停电")
    page.get_by_label("区县").fill("西区")
    page.get_by_text("保存", exact=True).click()
    expect(items).to_have_count(2)

    page.get_by_role("link", name="问答").click()
    page.get_by_label("问题").fill("如何过户")
    page.keyboard.press("Enter")
    page.get_by_label("填写答复").fill("带房产证")
    page.get_by_text("保存答复").click()
    expect(page.locator("#waiting")).to_contain_text("所有问题都已答复")
    page.get_by_role("button", name="提问").click()
    expect(page.locator("#reply")).to_contain_text("带房产证")
    page.get_by_role("link", name="修改记录").click()
    expect(page.locator("#history")).to_contain_text("原为：整栋楼停电 → 检查楼道总闸")
    assert server.get("/status").json()["marks"] == 1


def test_corrections_kept_apart_from_the_cases_can_be_undone(browser, expect, model, tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add(CASES)
    stores = "--cases", tmp_path / "b.db", "--corrections", tmp_path / "c.db"
    with serving("--classifier", model, *stores) as server, browser.new_context() as context:
        label = server.get("/status").json()["categories"][0]
        server.post("/corrections", json={"text": "灯不亮", "label": label}).raise_for_status()
        (page := context.new_page()).goto(f"{server.base_url}#history")
        page.get_by_role("button", name="更正").click()
        expect(page.locator("#history")).to_contain_text("复核")
        page.get_by_role("button", name="撤销").click()
        expect(page.locator("#history")).to_contain_text("撤销 #1")
        status = server.get("/status").json()
        assert (status["corrections"], status["cases"]) == (0, len(CASES))
