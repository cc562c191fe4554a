"""An admin's work in Chromium, from an empty folder to a backup."""

import zipfile

import pytest
from browsing import MARKUP
from conftest import tickets, write_csv
from servers import serving

from gongdan.tables.reader import read_table

pytestmark = pytest.mark.browser


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def downloaded(page, name, path):
    with page.expect_download(timeout=120_000) as download:
        press(page, name)
    download.value.save_as(path)
    return path


def classified(server, text):
    return server.post("/classify", json={"text": text}).json()


def test_from_an_empty_folder_to_a_second_model_and_back(visit, expect, tmp_path):
    history = write_csv(tmp_path / "历史.csv", ["内容", "类别"], zip(*tickets(300), strict=True))
    with serving(tmp_path / "desk") as server:
        page = visit(server)
        page.locator("#history input[type=file]").set_input_files(history)
        press(page, "加入历史工单")
        expect(page.locator("#history td").first).to_have_text("历史.csv")
        page.get_by_label("准确率要求").select_option("90%")
        press(page, "开始训练")
        expect(page.locator("#training progress")).to_be_visible()
        page.reload()
        expect(page.locator("#result .verdict")).to_contain_text("条可以自动分派")
        report = downloaded(page, "下载评估报告", tmp_path / "report.html")
        assert "电费" in report.read_text(encoding="utf-8")

        page.get_by_role("link", name="类别与部门").click()
        page.get_by_label("停电的承办部门").fill("抢修班")
        page.keyboard.press("Tab")
        expect(page.locator("#toast")).to_contain_text("抢修班")
        press(page.get_by_role("row").filter(has=page.get_by_label("停电的承办部门")), "改名")
        page.get_by_label("新名称").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.get_by_label(f"{MARKUP}的承办部门")).to_have_value("抢修班")

        server.post("/corrections", json={"text": "树压到线上了", "label": "报装"})
        page.get_by_role("link", name="模型训练").click()
        press(page, "重新训练")
        expect(page.locator("#comparison")).to_contain_text("第 2 版 使用中")
        press(page, "换回第 1 版")
        expect(page.locator("#result")).to_contain_text("现用模型：第 1 版")
        assert classified(server, "家里停电")["predicted"] == MARKUP


def test_two_admins_keep_cases_and_word_lists_and_back_up(visit, expect, tmp_path, model):
    header = ["编号", "故障现象", "处理措施"]
    first = write_csv(tmp_path / "一月.csv", header, [["1", "变压器漏油", "换密封垫"]])
    second = write_csv(tmp_path / "二月.csv", header, [["1", "电缆被挖断", "重做接头"]])
    with serving(tmp_path / "desk", "--classifier", model) as server:
        page, other = visit(server, "upkeep"), visit(server, "upkeep")
        for one, word in ((page, "余额"), (other, "跳闸")):
            box = one.get_by_label("危险词")
            box.fill(f"{box.input_value()}，{word}")
        other.reload()  # what was typed stays
        for one in (page, other):
            press(one.locator("#danger"), "保存")
            expect(one.locator("#toast")).to_contain_text("危险词已保存")
        assert all(classified(server, text)["needs_review"] for text in ("余额有误", "线路跳闸"))

        for table, outcome in ((first, "新增 1 条"), (second, "变压器漏油")):
            page.locator("#case-tables input[type=file]").set_input_files(table)
            press(page, "导入案例")
            expect(page.locator("#case-tables .notice")).to_contain_text(outcome)
        press(page, "覆盖原有案例")
        press(page, "撤销这次导入")
        expect(page.locator("#toast")).to_contain_text("已撤销")
        exported = read_table(downloaded(page, "导出全部案例", tmp_path / "案例.xlsx"))
        assert [cells for _, cells in exported.load()] == [["1", "变压器漏油", "换密封垫"]]

        with zipfile.ZipFile(downloaded(page, "立即备份", tmp_path / "b.zip")) as backup:
            assert "desk.db" in backup.namelist()
        server.post("/tickets", json={"id": "T1", "text": "家里停电"})
        page.get_by_label("清除多少天以前的").fill("0")
        page.wait_for_timeout(1100)
        press(page, "清除…")
        expect(page.locator("dialog")).to_contain_text("将清除 1 条工单")
        press(page, "彻底清除")
        expect(page.locator("#erase .notice")).to_contain_text("已清除 1 条工单")
        assert server.get("/tickets/T1").status_code == 404


def test_two_people_label_a_pile_by_keyboard(visit, expect, tmp_path):
    truth = dict(zip(*tickets(200), strict=True))
    pile = write_csv(tmp_path / "工单.csv", ["内容"], [[text] for text in truth])
    with serving(tmp_path / "desk") as server:
        page = visit(server)
        page.get_by_role("link", name="只用类别名称也能起步").click()
        page.get_by_label("类别名称").fill("停电：没电、跳闸\n电费\n报装")
        press(page, "保存类别")
        page.locator("#pile input[type=file]").set_input_files(pile)
        press(page, "使用这些工单")
        row = page.locator("#row .text")
        expect(row).to_be_visible()
        other = visit(server, "labelling")
        assert other.locator("#row .text").inner_text() != row.inner_text()

        for count in range(1, 13):
            page.keyboard.insert_text(truth[text := row.inner_text()])
            page.keyboard.press("Enter")
            expect(page.locator("#standing .figure").first).to_have_text(str(count))
        page.keyboard.press("Control+z")
        expect(row).to_have_text(text)
        page.keyboard.press("Delete")
        expect(row).not_to_have_text(text)
        press(page, "用这些标注训练模型")
        expect(page.locator("#result .verdict")).to_contain_text("不会自动分派")
        assert classified(server, "家里停电")["predicted"] == "停电"
