"""An analyst's Monday in Chromium: a burst, its tickets, edits by two people, and the report."""

import re
import shutil

import openpyxl
import pytest
from browsing import MARKUP
from conftest import write_csv
from hot_tickets import HEADER, ROWS, reports
from servers import eventually, serving

pytestmark = pytest.mark.browser

WEEK = "hotspots?first=2024-03-25&last=2024-03-31"


@pytest.fixture
def server(model, tmp_path):
    rows = [*ROWS, *reports("markup", [MARKUP], [20, 40], person=MARKUP)]
    sheet = write_csv(tmp_path / "t.csv", HEADER, rows).read_bytes()
    with serving("--classifier", shutil.copytree(model, tmp_path / "m")) as client:
        id = client.post("/sheets", params={"name": "t.csv"}, content=sheet).json()["id"]
        eventually(lambda: client.get(f"/sheets/{id}").json()["state"] == "done")
        yield client


def issue(page, word):
    return page.locator(".issue", has_text=word)


def click(within, label):
    within.get_by_role("button", name=label, exact=True).click()


def test_a_burst_leads_to_its_tickets_and_a_pasted_ticket_to_its_issue(visit, expect, server):
    page = visit(server)
    expect(page.locator("#bursts")).to_contain_text("有 6 人反映", timeout=120_000)
    page.locator("#bursts a").click()
    expect(page.locator("#hot-issue article")).to_have_count(6)
    page.get_by_role("link", name="修改本页工单的类别").click()
    expect(page.locator("#tickets article")).to_have_count(6)

    page.get_by_role("link", name="工单分析").click()
    page.locator("textarea").fill("丽湖新城的搅拌站噪音吵得睡不着")
    page.keyboard.press("Control+Enter")
    page.locator("#joined a").click()
    expect(page.locator("#hot-issue article")).to_have_count(24)

    page.get_by_role("link", name="热点问题").click()
    expect(page.locator(".issue")).to_have_count(4)
    expect(issue(page, "电梯")).to_contain_text("王阿姨（3 次）")
    click(page, "上周")
    expect(page.locator("main")).to_contain_text("现有工单的日期为 2024-01-22 至 2024-03-31")
    page.get_by_label("开始日期").fill("2024-03-01")
    page.get_by_label("结束日期").fill("2024-03-31")
    click(page, "查看")
    expect(page.locator("#hot-figures h2")).to_have_text("2024-03-01 至 2024-03-31")
    click(page, "‹ 前一期")
    expect(page.locator("#hot-figures h2")).to_have_text("2024-02-01 至 2024-02-29")


def test_edits_reach_a_colleague_and_the_report(visit, expect, server):
    page, other = visit(server, WEEK), visit(server, WEEK)
    expect(page.locator(".issue")).to_have_count(3, timeout=120_000)
    expect(other.locator(".issue")).to_have_count(3)
    click(issue(page, "燃气"), "改名")
    page.get_by_label("问题名称").fill("小区安全隐患")
    page.keyboard.press("Escape")
    click(issue(page, "燃气"), "改名")
    page.get_by_label("问题名称").press("Enter")
    for word in ("小区安全隐患", "电梯"):
        issue(page, word).get_by_role("checkbox").check()
    click(page, "合并为一个问题")
    expect(issue(page, "小区安全隐患")).to_contain_text("10 件工单来自 8 人")

    click(issue(other, "搅拌站"), "隐藏")
    expect(other.locator(".issue h3")).to_have_text([re.compile("小区安全隐患")])
    with other.expect_download() as download:
        click(other, "下载附表")
    assert download.value.suggested_filename == "工单热点报告-2024-03-25-2024-03-31.xlsx"
    with download.value.path().open("rb") as file:
        titles = [row[1] for row in openpyxl.load_workbook(file)["热点问题"].values]
    assert titles[1] == "小区安全隐患"
    assert not [title for title in titles if "搅拌站" in title]
    click(other.locator("#issue-edits .item", has_text="已隐藏"), "撤销")
    expect(other.locator(".issue")).to_have_count(2)

    issue(page, "搅拌站").get_by_role("link", name="查看全部").click()
    for at in (0, 1):
        page.locator("#hot-issue").get_by_role("checkbox").nth(at).check()
    click(page, "拆出为新问题")
    expect(page.locator("#hot-issue article")).to_have_count(1)
    click(page.locator("#toast"), "撤销")
    expect(page.locator("#hot-issue article")).to_have_count(3)
