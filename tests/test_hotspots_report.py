"""The `hotspots` command, its page and its workbook."""

import re

import pytest
from conftest import read_csv, write_csv
from openpyxl import load_workbook
from test_hotspots import PLANT, background, day

from gongdan.hotspots.issues import find_hotspots

HEADER = ["留言主题", "留言详情", "留言时间", "留言用户", "一级分类", "二级分类", "承办部门"]
PRIVATE = ["13800138000", "欧阳明", "赵小兰", "1203", "钱先生", "u77001"]


@pytest.fixture
def table(tmp_path):
    texts, dates = background()
    rows = [
        [text, text, date, f"u{n}", "其他", "杂项", "办公室"]
        for n, (text, date) in enumerate(zip(texts, dates, strict=True))
    ]
    body = (
        "我叫赵小兰，住3栋1203室，邻居欧阳明和钱先生作证，电话13800138000<script>alert(1)</script>"
    )
    senders = ["欧阳明", "u77001", "u77001", "u77002", "u77003", "u77004", "u77005", "u77006"]
    for title, sender in zip(PLANT * 2, senders, strict=True):
        rows.append([title, body, day(95), sender, "=环保", "噪声", "生态环境局"])
    rows.append(["", "", "不详", "", "", "", ""])
    write_csv(tmp_path / "t.csv", HEADER, rows)
    return rows


def test_the_command_adds_its_columns_and_finds_the_usual_ones(run, tmp_path, table):
    result = run("hotspots", "t.csv", "-o", "o.csv", "--json").json
    written = read_csv(tmp_path / "o.csv")
    assert [row["留言主题"] for row in written] == [row[0] for row in table]
    added = [(row["issue"], row["issue_size"], "搅拌站" in row["issue_title"]) for row in written]
    assert added[:2] == [("1", "28", False), ("", "", False)]
    assert added[-2:] == [("2", "8", True), ("", "", False)]
    assert (result["without_text"], result["without_date"]) == (1, 1)
    assert [(i["issue"], i["trend"], i["people"]) for i in result["flagged"]] == [(2, "new", 7)]
    categories = [
        (c["name"], c["current"], c["previous"], c["trend"]) for c in result["categories"]
    ]
    assert categories == [("其他", 40, 40, None), ("=环保", 8, 0, "new"), ("", 0, 0, None)]


def test_the_report_is_chinese_self_contained_and_anonymous(run, tmp_path, table):
    outcome = run("hotspots", "t.csv", "-o", "r.xlsx", "--report", "r.html")
    assert outcome.code == 0, outcome.err
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    sheets = {s.title: [*map(list, s.values)] for s in load_workbook(tmp_path / "r-tables.xlsx")}
    for wanted in ("本期新增与上升", "生态环境局", "搅拌站", "重复反映", "没有可用的日期"):
        assert wanted in page and wanted in str(sheets)
    assert sheets["类别"][2][:3] == ["=环保", 8, 0]
    assert not re.search("<script|src=|href=", page)
    words = re.sub("<[^>]*>", "", page) + str(sheets) + outcome.out
    assert [private for private in PRIVATE if private in words] == []


def test_a_report_needs_only_texts_and_may_be_english(tmp_path):
    for texts in ([], ["停电"], PLANT):
        found = find_hotspots(texts)
        found.write_report(tmp_path / "r.html", "en")
        found.write_workbook(tmp_path / "r.xlsx", "en")
    assert "4 tickets report it" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_report_may_cover_one_day_or_detail_only_the_latest_period(tmp_path):
    found = find_hotspots(PLANT, dates=[day(0)] * 4)
    found.write_report(tmp_path / "r.html")
    found.write_workbook(tmp_path / "r.xlsx")
    assert found.volume == [0, 4]
    texts, dates = background()
    find_hotspots(texts + PLANT, dates=dates + [day(97)] * 4).write_report(
        tmp_path / "r.html", by_period=True
    )
    first, second = re.findall("<h3>(.*)</h3>", (tmp_path / "r.html").read_text(encoding="utf-8"))
    assert "搅拌站" in first and "电梯" in second


def test_bad_options_are_refused_before_anything_is_written(run, tmp_path, table):
    start = "hotspots", "t.csv", "-o"
    run(*start, "r-tables.xlsx", "--report", "r.html").refused("r-tables.xlsx")
    run(*start, "o.csv", "--report", "r.pdf").refused(".html")
    run(*start, "o.csv", "--workbook", "r.csv").refused(".xlsx")
    run(*start, "o.csv", "--person", "来电人").refused("来电人")
    run(*start, "o.csv", "--period", "0").refused("week")
    run(*start, "t.csv").refused("t.csv")
    assert [file.name for file in tmp_path.iterdir()] == ["t.csv"]


@pytest.mark.browser
def test_the_page_fits_the_screen_and_prints(run, tmp_path, table, browser):
    page = browser.new_page()
    run("hotspots", "t.csv", "-o", "o.csv", "--report", "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator(".issue svg").count() == 2
    for width in (400, 700):  # a phone, and A4
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
