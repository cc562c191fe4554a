"""The page's frame in Chromium: signing in, languages, and a server that is out of reach."""

import pytest
from servers import serving

pytestmark = pytest.mark.browser


def add_account(page, name, password):
    page.get_by_role("button", name="新建账号").click()
    page.get_by_label("用户名").fill(name)
    page.get_by_label("新密码").fill(password)
    page.get_by_label("再输入一遍").fill(password)
    page.keyboard.press("Enter")


def test_an_admin_and_an_analyst(visit, expect, tmp_path):
    with serving(tmp_path / "desk") as server:
        admin = visit(server, "accounts")
        add_account(admin, "主管", "short")
        expect(admin.get_by_role("alert")).to_contain_text("至少要有 8 位")
        admin.keyboard.press("Escape")
        add_account(admin, "主管", "long enough")
        expect(admin.locator("aside footer")).to_contain_text("主管")
        add_account(admin, "坐席一", "long enough too")
        expect(admin.locator("#people tbody tr")).to_have_count(2)
        admin.get_by_role("button", name="新建令牌").click()
        admin.get_by_label("程序名称").fill("工单系统")
        admin.keyboard.press("Enter")
        token = {"authorization": f"Bearer {admin.locator('#token').inner_text()}"}
        assert [server.get("/cases", headers=h).status_code for h in ({}, token)] == [401, 200]

        analyst = visit(server, "accounts", "坐席一", "long enough too")
        expect(analyst.locator("aside footer")).to_contain_text("坐席一")
        expect(analyst.get_by_role("link", name="账号")).to_have_count(0)
        analyst.get_by_role("button", name="退出登录").click()
        expect(analyst.locator("dialog h1")).to_have_text("登录")

        admin.get_by_role("button", name="English").click()
        expect(admin.locator("main h1")).to_have_text("Accounts")


def test_the_shared_token(visit, expect, model, tmp_path):
    parts = "--classifier", model, "--corrections", tmp_path / "c.db"
    with serving(*parts, "--token", "sesame") as server:
        page = visit(server, "ticket")
        for token, hint in (("wrong", "同事"), ("sesame", "不正确")):
            expect(page.locator("dialog")).to_contain_text(hint)
            page.get_by_label("token").fill(token)
            page.keyboard.press("Enter")
        expect(page.locator("main h1")).to_have_text("工单分析")


def test_a_proxys_error_is_shown_and_the_page_recovers(visit, expect, tmp_path):
    def bad_gateway(route):
        route.fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>")

    with serving(tmp_path / "desk") as server:
        page = visit(server, "history")
        expect(page.locator("main h1")).to_have_text("修改记录")
        page.route("**/accounts", bad_gateway)
        page.get_by_role("link", name="账号").click()
        expect(page.get_by_role("status")).to_contain_text("502")
        page.route("**/status", bad_gateway)
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("连不上服务器")
        page.unroute_all()
        expect(page.locator("#people")).to_be_visible()
