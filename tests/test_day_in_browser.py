"""A whole day in Chromium, from an empty folder to each department's sheet."""

import openpyxl
import pytest
from conftest import tickets, write_csv
from servers import serving

pytestmark = pytest.mark.browser

PASSWORD = "mima12345"
EMERGENCY, ODD, ALSO_ODD = "家里停电有人触电", "床前明月光", "疑是地上霜"


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.locator("nav").get_by_role("link", name=view).click()


def ledger(path, header, rows):
    """A workbook as a desk keeps it: a title, and rows that count from 1."""
    book = openpyxl.Workbook()
    for row in (["客服工单台账"], ["序号", *header], *([n, *r] for n, r in enumerate(rows, 1))):
        book.active.append(row)
    book.save(path)
    return path


def test_from_an_empty_folder_to_each_departments_sheet(visit, expect, tmp_path):
    history = ledger(tmp_path / "历史.xlsx", ["内容", "类别"], zip(*tickets(300), strict=True))
    texts = ["家里停电，请处理", ODD, ALSO_ODD, EMERGENCY, ODD]
    today = ledger(tmp_path / "今日.xlsx", ["内容", "区县"], [[text, "东区"] for text in texts])
    with serving(tmp_path / "desk") as server:
        admin = visit(server, "accounts")
        for name in ("主管", "小李"):
            press(admin, "新建账号")
            for label, value in (("用户名", name), ("新密码", PASSWORD), ("再输入", PASSWORD)):
                admin.get_by_label(label).fill(value)
            press(admin, "保存")
            expect(admin.locator("#people")).to_contain_text(name)
        press(admin, "新建令牌")
        admin.get_by_label("程序名称").fill("工单系统")
        press(admin, "保存")
        server.headers["authorization"] = f"Bearer {admin.locator('#token').inner_text()}"
        analyst = visit(server, "", "小李", PASSWORD)
        expect(analyst.locator("main")).to_contain_text("管理员训练好模型之后")

        go(admin, "模型训练")
        admin.locator("#history input[type=file]").set_input_files(history)
        press(admin, "加入历史工单")
        expect(admin.locator("#history td").first).to_have_text("历史.xlsx")
        admin.get_by_label("准确率要求").select_option("90%")
        press(admin, "开始训练")
        expect(admin.locator("#result .verdict")).to_contain_text("条可以自动分派")
        go(admin, "类别与部门")
        admin.get_by_label("停电的承办部门").fill("抢修班")
        admin.keyboard.press("Tab")
        expect(admin.locator("#toast")).to_contain_text("抢修班")

        analyst.reload()
        go(analyst, "批量分派")
        analyst.locator("[type=file]").set_input_files(today)
        expect(analyst.get_by_text("客服工单台账")).to_contain_text("已跳过")
        assert "uploads" not in analyst.locator("main").inner_text()
        press(analyst, "开始分派")
        expect(analyst.locator("nav .tag")).to_have_text("4")
        press(analyst, "去复核")
        shown = analyst.locator("#ticket .large")
        expect(shown.locator("mark")).to_have_text("触电")
        go(admin, "人工复核")
        expect(admin.locator("#ticket .large")).to_have_text(ODD)

        shown.click()  # which takes the focus from the list of categories
        analyst.keyboard.press("Enter")
        expect(shown).to_have_text(ALSO_ODD)
        admin.locator("#categories").get_by_text("电费").click()
        expect(admin.locator("main")).not_to_contain_text(ODD)
        go(admin, "今日概览")
        analyst.keyboard.press("Delete")
        expect(shown.filter(has_text=ALSO_ODD)).to_have_count(0)
        analyst.keyboard.press("Control+z")
        expect(shown).to_have_text(ALSO_ODD)

        go(analyst, "批量分派")
        with analyst.expect_download() as download:
            press(analyst, "按部门分表下载")
        with download.value.path().open("rb") as file:
            sheets = {sheet.title: [*sheet.values] for sheet in openpyxl.load_workbook(file)}
        by = sheets["抢修班"][0].index("由谁决定")
        assert {title: [row[0] for row in rows[1:]] for title, rows in sheets.items()} == {
            "抢修班": [1, 4],
            "未指定部门": [2, 5],
            "待复核": [3],
        }
        assert [row[by] for row in sheets["抢修班"][1:]] == ["模型", "人工：小李"]

        later = server.post("/tickets", json={"id": "GD1", "text": ODD}).json()
        assert (later["label"], later["who"]) == ("电费", "主管")
        feed = {t["id"]: t["department"] for t in server.get("/tickets").json()["items"]}
        assert (len(feed), feed["4"]) == (6, "抢修班")

        rows = [*([n, texts[0]] for n in range(1, 3000)), ["合计", "2999"]]
        analyst.locator("[type=file]").set_input_files(
            write_csv(tmp_path / "下午.csv", ["序号", "内容"], rows)
        )
        press(analyst, "开始分派")
        expect(analyst.locator("#batch")).to_contain_text("下午.csv")
        expect(analyst.locator("main")).to_contain_text("合计")


def test_the_next_ticket_offers_a_category_that_was_just_renamed(visit, expect, model, tmp_path):
    with serving(tmp_path / "desk", "--classifier", model) as server:
        for id, text in enumerate(("电费太高，电表冒烟", EMERGENCY)):
            server.post("/tickets", json={"id": id, "text": text})
        page = visit(server, "review")
        expect(page.locator("#ticket .large")).to_contain_text("冒烟")
        renaming = {"name": "停电", "new_name": "故障停电"}
        server.post("/categories/rename", json=renaming).raise_for_status()
        page.keyboard.press("ArrowRight")
        expect(page.locator("#categories [aria-selected=true]")).to_have_text("故障停电")
