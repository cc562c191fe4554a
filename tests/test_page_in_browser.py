"""The page's four flows in headless Chromium, against a real server."""

import shutil

import openpyxl
import pytest
from conftest import write_csv
from servers import CASES, serving

from gongdan import CaseBase

pytestmark = pytest.mark.browser
MARKUP = "<img src=x onerror=\"document.title='run'\"><b>触电</b>"


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def server(model, tmp_path):
    with CaseBase.open(tmp_path / "b.db") as base:
        base.add([*CASES, {"id": "X", "text": MARKUP, "answer": MARKUP, "区县": MARKUP}])
    with serving(
        "--classifier", model, "--cases", tmp_path / "b.db", "--token", "sesame"
    ) as client:
        client.headers["authorization"] = "Bearer sesame"
        yield client


@pytest.fixture
def page(browser, server, expect):
    """Signed in. No script may fail, and nothing may be fetched from elsewhere."""
    with browser.new_context() as context:
        page, errors, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url.removeprefix("blob:")))
        page.goto(str(server.base_url))
        for token, hint in (("wrong", "同事"), ("sesame", "不正确")):
            expect(page.locator("dialog")).to_contain_text(hint)
            page.get_by_label("token").fill(token)
            page.keyboard.press("Enter")
        expect(page.locator("nav a")).to_have_count(8)
        yield page
        assert (errors, page.title(), page.locator("main img").count()) == ([], "gongdan", 0)
        assert all(url.startswith(str(server.base_url)) for url in requests)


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
