"""A desk starts from names and a pile, splits a category, and proposes a new one."""

import pytest
from conftest import CLOSINGS, OPENINGS, TOPICS, tickets, write_csv
from desks import desk, keep, predicted, quick_jobs, result, trained, upload  # noqa: F401

from gongdan import Desk, GongdanError
from gongdan.classify.category_lists import Category
from gongdan.store.model_schema import history_rows

# ruff: noqa: F811

TRUTH = dict(zip(*tickets(700), strict=True))


def started(desk, tmp_path, count=400):
    desk.categories.add_all([Category(name) for name in TOPICS])
    pile = write_csv(tmp_path / "pile.csv", ["内容"], [[text] for text in [*TRUTH][:count]])
    desk.models.history.add(pile, labelled=False)


def work(desk, count, number=0, only_random=False):
    for _ in range(count):
        ticket = desk.labelling.next("me", number, only_random)["ticket"]
        desk.labelling.label("me", ticket["place"], TRUTH[ticket["text"]], number)


def test_nothing_is_routed_until_enough_random_rows_are_checked(desk, tmp_path):
    with pytest.raises(GongdanError, match="at least two categories"):
        desk.labelling.next("me")
    started(desk, tmp_path)
    listed = [["停电", "没电，跳闸", "抢修班"], ["电费", "", ""], ["报装", "", ""]]
    result(desk.categories.add_upload(upload(desk, ["类别", "说明", "部门"], listed)))
    result(desk.models.train(precision=0.9))
    assert predicted(desk, "家里停电了") == "停电"
    assert desk.categories.departments() == {"停电": "抢修班"}
    assert desk.classifier.classify([*TRUTH]).needs_review.all()

    work(desk, 15)
    assert desk.labelling.next("me")["more_random_rows"] > 0
    result(desk.models.train())
    assert desk.classifier.classify([*TRUTH]).needs_review.all()

    work(desk, 90, only_random=True)
    assert desk.labelling.next("me")["more_random_rows"] == 0
    desk.categories.rename("报装", "业扩")
    result(desk.models.train())
    unseen = desk.classifier.classify([*TRUTH][400:])
    routed = [
        (d.label, TRUTH[t]) for d, t in zip(unseen, unseen.texts, strict=True) if not d.needs_review
    ]
    assert len(routed) > 150
    assert sum(said == truth.replace("报装", "业扩") for said, truth in routed) >= 0.9 * len(routed)


def test_two_people_get_different_rows_and_each_can_undo(desk, tmp_path):
    started(desk, tmp_path, 30)
    labelling, seen = desk.labelling, []
    mine, yours = (labelling.next(holder)["ticket"] for holder in ("me", "you"))
    assert mine == labelling.next("me")["ticket"] and mine["text"] != yours["text"]
    for _ in range(2):  # sent twice
        labelling.label("me", mine["place"], "停电")
    with pytest.raises(GongdanError, match="Somebody else"):
        labelling.label("you", mine["place"], "电费")
    with pytest.raises(GongdanError, match="no label to take back"):
        labelling.undo("you")
    assert labelling.next("me")["labelled"] == 1
    labelling.undo("me")
    assert labelling.next("me")["ticket"] == mine
    assert desk.models.history.tables()[0]["labelled"] == 0

    while ticket := labelling.next("me")["ticket"]:
        seen.append(ticket["text"])
        labelling.label("me", ticket["place"], TRUTH[ticket["text"]] if len(seen) > 1 else None)
    assert sorted([*seen, yours["text"]]) == sorted([*TRUTH][:30])
    with Desk.of(desk.parts) as restarted:
        state = restarted.labelling.next("you")
        assert (state["labelled"], state["left"], state["ticket"]["text"]) == (28, 1, yours["text"])


def test_a_split_changes_nothing_until_it_is_finished(desk):
    texts = [*TRUTH][:450]
    keep(desk, texts, [TRUTH[text].replace("报装", "电费") for text in texts])
    result(desk.models.train())
    desk.categories.describe("电费", department="营业厅")
    desk.feedback.correct("需要装表", ["电费"])
    number = desk.labelling.splits.start("电费", [Category("电费"), Category("报装", "申请新装")])
    with pytest.raises(GongdanError, match="Label some more"):
        desk.labelling.splits.finish(number)
    work(desk, 40, number)
    result(desk.models.train())
    assert sorted(desk.categories.names()) == ["停电", "电费"]

    assert not result(desk.labelling.splits.finish(number))["held_back"]
    unseen = [*TRUTH][450:]
    assert desk.classifier.score(unseen, [TRUTH[text] for text in unseen]) > 0.95
    assert desk.categories.departments() == {"电费": "营业厅", "报装": "营业厅"}
    assert desk.labelling.overview()["splits"] == []

    desk.categories.rename("报装", "业扩")
    decisions = desk.classifier.classify(unseen)
    assert {d.label for d in decisions if not d.needs_review} == {"停电"}
    for text in unseen:
        desk.feedback.correct(text, [TRUTH[text].replace("报装", "业扩")])
    result(desk.models.train())
    assert {d.label for d in desk.classifier.classify(unseen) if not d.needs_review} == {
        "停电",
        "电费",
        "业扩",
    }


def test_a_splits_copies_of_tickets_are_erased_with_them(desk):
    trained(desk)
    desk.tickets.receive("T1", "王小明家里停电")
    desk.tickets.decide("T1", "停电")
    desk.labelling.splits.start("停电", [Category("计划停电"), Category("故障停电")])
    assert "王小明" in repr(desk.rows(history_rows.select()))
    desk.tickets.erase(["T1"])
    assert "王小明" not in repr(desk.rows(history_rows.select()))


def test_a_category_is_proposed_where_strange_or_corrected_tickets_gather(desk):
    trained(desk, 300)
    for number, text in enumerate([*TRUTH][300:360]):
        desk.tickets.receive(f"usual{number}", text)
    proposals = desk.categories.proposals
    assert result(proposals.look())["proposals"] == []

    for number, (opening, closing) in enumerate(zip(OPENINGS, CLOSINGS, strict=True)):
        desk.tickets.receive(f"lamp{number}", f"{opening}马路上的路灯灯泡不亮{closing}")
        desk.tickets.receive(f"tree{number}", f"{opening}大树的树枝压住了线路{closing}")
        desk.tickets.decide(f"tree{number}", "报装")
    result(proposals.look(now=True))
    found = {one["ids"][0][:4]: one for one in proposals.listed()}
    assert set(found) == {"lamp", "tree"} and found["tree"]["chose"] == ["报装"]

    proposals.settle(found["tree"]["number"])
    assert proposals.listed() == [found["lamp"]]
    desk.categories.add("路灯", description="，".join(found["lamp"]["words"]))
    assert predicted(desk, "村口的路灯不亮") == "路灯"
    assert result(proposals.look(now=True))["proposals"] == []
