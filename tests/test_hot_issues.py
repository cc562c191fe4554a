"""Hot spots over a desk's stored tickets: periods, lasting ids, edits, reports and erasing."""

import datetime
import json

import openpyxl
import pytest
from desks import ended, quick_jobs, result  # noqa: F401
from fastapi.testclient import TestClient
from hot_tickets import GAS, HEADER, LAST, LIFT, PLANT, ROWS, day, reports, unrelated
from servers import eventually
from sqlalchemy import select
from ticket_desks import UNSURE, routed, served  # noqa: F401

from gongdan import Desk
from gongdan.desk.issues import issue_ranking
from gongdan.desk.issues.day_span import DaySpan, calendar_spans
from gongdan.desk.maintenance.backups import back_up, restore
from gongdan.errors import ConflictError, InputError, NotFoundError
from gongdan.server.app import create_app
from gongdan.store.issue_schema import issue_edits, issue_titles, members, rankings

WEEK, EVER = DaySpan.ending(LAST, 7), DaySpan.ending(LAST, 70)


@pytest.fixture
def desk(served):  # noqa: F811
    routed(served, ROWS, HEADER)
    return served


def ranked(desk, span=EVER):
    result(desk.hotspots.rank(span))
    return desk.hotspots.ranking(span)


def about(ranking, word):
    (issue,) = [one for one in ranking["issues"] if word in one["title"]]
    return issue


def sizes(desk, span=EVER):
    return {issue["id"]: issue["tickets"] for issue in ranked(desk, span)["issues"]}


def ids_in(desk, issue):
    return {ticket["id"] for ticket in desk.hotspots.tickets(issue, limit=500)["items"]}


def stored(desk):
    rows = [json.loads(row.value) for row in desk.rows(select(rankings))]
    rows += [row.title for row in desk.rows(select(issue_titles))]
    return json.dumps(
        [rows, [[*row] for row in desk.rows(select(issue_edits))]], ensure_ascii=False
    )


def test_a_period_is_ranked_by_its_own_people_and_compared_with_earlier_ones(desk):
    assert desk.hotspots.ranking(WEEK)["state"] == "missing"
    week = ranked(desk, WEEK)
    gas, lift, plant = (about(week, word) for word in ("燃气", "电梯", "搅拌站"))
    assert week["issues"] == [gas, plant, lift]
    assert [(i["people"], i["tickets"], i["previous"]) for i in week["issues"]] == [
        (6, 6, 0),
        (3, 3, 2),
        (2, 4, 1),
    ]
    assert (gas["burst"]["kind"], plant["burst"], lift["burst"]) == ("new", None, None)
    assert lift["callers"] == [{"person": "王阿姨", "tickets": 3}]
    assert (gas["first"], gas["series"][-4:]) == (str(day(2)), [0, 2, 2, 2])
    assert (week["state"], week["tickets"], week["previous"]["tickets"]) == ("current", 34, 24)
    assert sum(category["tickets"] for category in week["categories"]) == 34
    assert [issue["id"] for issue in ranked(desk)["issues"]] == [plant["id"], lift["id"], gas["id"]]

    pages = [desk.hotspots.tickets(plant["id"], None, offset, 10) for offset in (0, 10, 20)]
    assert [t["id"] for page in pages for t in page["items"]] == [f"plant{n}" for n in range(24)]
    assert desk.hotspots.tickets(plant["id"], WEEK)["tickets"] == 3


def test_the_default_period_ends_with_the_latest_ticket(served):  # noqa: F811
    assert "default" not in served.hotspots.spans()
    assert ranked(served, WEEK)["tickets"] == 0
    assert served.hotspots.watch() == {"bursts": [], "updating": False}
    assert served.hotspots.join(GAS[0]) is None
    routed(served, [*ROWS, ("typo", "2204-03-01", "", "日期写错了")], HEADER)
    routed(served, unrelated(400, seed=1), HEADER)
    served.triage(UNSURE)
    eventually(lambda: served.tickets.totals()["tickets"] == len(ROWS) + 402)
    spans = served.hotspots.spans()
    assert (spans["default"], spans["all"], spans["latest_week"]) == (EVER, EVER, WEEK)
    recently = datetime.date.today() - datetime.timedelta(3)
    routed(served, [(f"r{n}", str(recently), "", row[3]) for n, row in enumerate(ROWS)], HEADER)
    assert served.hotspots.spans()["default"] == DaySpan.ending(recently, 7)


def test_calendar_periods():
    spans = {name: str(span) for name, span in calendar_spans(datetime.date(2024, 3, 6)).items()}
    assert spans["this_week"] == "2024-03-04 2024-03-06"
    assert spans["last_week"] == "2024-02-26 2024-03-03"
    assert spans["last_month"] == "2024-02-01 2024-02-29"
    with pytest.raises(InputError):
        DaySpan.checked(LAST, day(1))


def test_a_burst_is_found_without_being_asked_for_and_a_new_ticket_joins_it(desk):
    assert desk.hotspots.watch()["bursts"] == []
    result(desk.jobs.listed("hotspots")[0])
    watched = desk.hotspots.watch()
    (burst,), updating = watched["bursts"], watched["updating"]
    assert ("翠竹山庄" in burst["title"], burst["kind"], updating) == (True, "new", False)
    joined = desk.hotspots.join("翠竹山庄有燃气泄漏的味道")
    assert (joined["id"], joined["title"], joined["tickets"]) == (burst["id"], burst["title"], 6)
    assert desk.hotspots.join("想咨询公积金怎么提取") is None
    desk.hotspots.editor.hide(burst["id"])
    assert (desk.hotspots.watch()["bursts"], desk.hotspots.join(GAS[0])) == ([], None)


@pytest.mark.parametrize("most_read", [100_000, 40])
def test_ids_and_edits_outlast_new_tickets(desk, monkeypatch, most_read):
    before, editor = ranked(desk), desk.hotspots.editor
    plant, lift, gas = (about(before, word)["id"] for word in ("搅拌站", "电梯", "燃气"))
    edits = [editor.rename(lift, " 小区  安全 "), editor.merge([gas, lift]), editor.hide(plant)]
    later = [*reports("p", PLANT, [-40, -41]), *reports("g", GAS, [-40, -41, -42])]
    routed(desk, [*later, *reports("l", LIFT, [-40])], HEADER)
    assert desk.hotspots.ranking(EVER)["state"] == "outdated"

    # A large desk reads only the days that a period needs, which here hold no edited ticket.
    monkeypatch.setattr("gongdan.desk.issues.issue_tickets.MOST_READ", most_read)
    routed(
        desk,
        [(f"n{n}", str(day(-30)), "", row[3]) for n, row in enumerate(unrelated(50, 2))],
        HEADER,
    )
    may = DaySpan.ending(day(-42), 7)
    ranking = ranked(desk, may)
    assert [(i["id"], i["title"], i["tickets"]) for i in ranking["issues"]] == [
        (lift, "小区 安全", 4)
    ]
    assert ranking["hidden"] == 1

    listed = editor.listed()["items"]
    assert [edit["number"] for edit in listed] == edits[::-1]
    assert listed[1]["others"] == [{"id": gas, "label": about(before, "燃气")["title"]}]
    for edit in edits:
        editor.undo(edit)
    assert sizes(desk, may) == {gas: 3, plant: 2}
    assert about(ranked(desk), "电梯")["id"] == lift
    with pytest.raises(NotFoundError):
        editor.undo(edits[0])


def test_an_unedited_issue_keeps_its_id(desk):
    before = sizes(desk)
    routed(desk, [*reports("more", GAS, [0] * 30), *unrelated(30, seed=3)], HEADER)
    gas = next(issue for issue, size in before.items() if size == 6)
    assert sizes(desk) == before | {gas: 36}


def test_a_split_holds_and_can_be_taken_back(desk):
    before, editor = sizes(desk), desk.hotspots.editor
    plant = max(before, key=before.get)
    at_night = [f"plant{n}" for n in range(1, 24, 4)]
    split = editor.split(plant, at_night)
    routed(desk, [("night", str(LAST), "", PLANT[1]), ("day", str(LAST), "", PLANT[0])], HEADER)
    (part,) = sizes(desk).keys() - before.keys()
    assert ids_in(desk, part) == {*at_night, "night"}
    assert "day" in ids_in(desk, plant)

    editor.rename(part, "夜间施工")
    merge = editor.merge([part, min(before, key=before.get)])
    with pytest.raises(ConflictError):
        editor.undo(split)
    editor.undo(merge)
    editor.undo(split)
    assert (sizes(desk), editor.listed()["total"]) == (before | {plant: 26}, 0)


def test_a_split_by_wording_parts_what_was_merged(desk):
    before, editor = sizes(desk), desk.hotspots.editor
    gas, lift, _ = sorted(before, key=before.get)
    merge = editor.merge([lift, gas])
    split = editor.split(gas)
    (part,) = sizes(desk).keys() - before.keys()
    assert ids_in(desk, part) == {f"gas{n}" for n in range(6)}
    editor.undo(split)
    editor.undo(merge)
    assert sizes(desk) == before


def test_edits_that_make_no_sense_are_refused(desk):
    gas, editor = about(ranked(desk), "燃气")["id"], desk.hotspots.editor
    for error, edit in [
        (InputError, lambda: editor.rename(gas, " \n")),
        (InputError, lambda: editor.merge([gas, gas])),
        (InputError, lambda: editor.split(gas, [])),
        (InputError, lambda: editor.split(gas, [*ids_in(desk, gas)])),
        (ConflictError, lambda: editor.split(gas, ["gas0", "lift0"])),
        (ConflictError, lambda: editor.split(gas, ["gas0", "nothing"])),
        (NotFoundError, lambda: editor.hide(999)),
        (NotFoundError, lambda: editor.hide(0)),
    ]:
        with pytest.raises(error):
            edit()
    assert editor.listed()["total"] == 0


def test_the_routes_take_odd_periods_and_names(desk):
    with TestClient(create_app(desk), base_url="http://localhost") as client:

        def post(path, **body):
            headers = {"content-type": "application/json"}
            return client.post(f"/hotspots{path}", content=json.dumps(body), headers=headers)

        for first, last, count in [("1970-01-01", "2999-12-31", 3), (str(LAST), str(LAST), 1)]:
            for path in ("", "/report"):
                result(desk.jobs.get(post(path, first=first, last=last).json()["id"]))
            found = client.get("/hotspots", params={"first": first, "last": last}).json()["issues"]
            assert len(found) == count
        assert found[0]["reasons"] == ["2 different people reported it."]
        assert post("", first="0001-01-01", last="9999-12-31").status_code == 422
        assert post(f"/issues/{found[0]['id']}/rename", name="燃\0气").status_code == 200
        assert post(f"/issues/{found[0]['id']}/split", tickets=["\0"]).status_code == 409
        assert [post("/join", text=text).json() for text in ("", "\0？")] == [{"issue": None}] * 2


def test_the_report_has_the_edits(desk):
    ranking = ranked(desk, WEEK)
    desk.hotspots.editor.rename(about(ranking, "燃气")["id"], "<b>燃气隐患</b>")
    desk.hotspots.editor.hide(about(ranking, "搅拌站")["id"])
    jobs = [desk.hotspots.report(WEEK, format) for format in ("html", "xlsx")]
    page, book = (desk.jobs.folder_of(job) / result(job)["file"] for job in jobs)
    text = page.read_text(encoding="utf-8")
    assert "&lt;b&gt;燃气隐患" in text
    assert "2024-03-25 至 2024-03-31" in text
    assert not [word for word in ("搅拌站", "王阿姨") if word in text]
    rows = [*openpyxl.load_workbook(book)["热点问题"].values][1:]
    assert [(row[2], row[3]) for row in rows] == [(11, 13), (6, 6)]
    assert rows[1][1] == "<b>燃气隐患</b>"
    empty = desk.hotspots.report(DaySpan.ending(day(-9), 7))
    assert ended(empty).problem.code == "issues.no_tickets"


@pytest.mark.parametrize("how", ["erase", "withdraw"])
def test_removed_tickets_leave_no_text(served, how):  # noqa: F811
    routed(served, ROWS[:-6], HEADER)
    batch, ranking = routed(served, ROWS[-6:], HEADER), ranked(served)
    served.hotspots.editor.rename(about(ranking, "燃气")["id"], "翠竹山庄的事")
    served.hotspots.editor.rename(about(ranking, "电梯")["id"], "电梯的事")
    result(report := served.hotspots.report(EVER))
    assert "翠竹山庄" in stored(served)
    assert served.hotspots.join(GAS[0])
    if how == "erase":
        served.tickets.erase([row[0] for row in ROWS[-6:]])
    else:
        served.batches.withdraw(batch)
    assert "翠竹" not in stored(served)
    assert not served.jobs.folder_of(report).exists()
    assert served.hotspots.join(GAS[0]) is None
    assert [issue["title"] for issue in ranked(served)["issues"]][1:] == ["电梯的事"]
    assert len(served.rows(select(members))) == len(ROWS) - 6


def test_a_run_keeps_nothing_of_a_ticket_that_is_erased_meanwhile(desk, monkeypatch):
    ranking, waiting = issue_ranking._ranking, [[row[0] for row in ROWS[-6:]]]

    def interrupted(*given):
        if waiting:
            desk.tickets.erase(waiting.pop())
        return ranking(*given)

    monkeypatch.setattr(issue_ranking, "_ranking", interrupted)
    assert len(ranked(desk)["issues"]) == 2
    assert "翠竹" not in stored(desk)


def test_a_backup_restores_issues_and_edits(model, location, quick_jobs, tmp_path):  # noqa: F811
    database = location if "://" in location else None
    with Desk(tmp_path / "a", classifier=model, database=database) as desk:
        routed(desk, ROWS, HEADER)
        before = sizes(desk)
        split = desk.hotspots.editor.split(max(before, key=before.get), ["plant0", "plant1"])
        kept = ranked(desk)
    back_up(tmp_path / "a", tmp_path / "a.zip", database=database)
    restore(tmp_path / "a.zip", tmp_path / "b")
    with Desk(tmp_path / "b") as desk:
        assert desk.hotspots.ranking(EVER) == kept
        desk.hotspots.editor.undo(split)
        assert sizes(desk) == before
